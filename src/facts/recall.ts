import { usageError } from "../base/errors.js";
import { newestLive } from "../search/kinds.js";
import { withIndex } from "../search/open.js";
import { wordsOf } from "../search/question.js";
import { rank } from "../search/rank.js";
import type { Store } from "../stores/sqlite/store.js";
import { type Fact, type FactRow, selectFact, toFact } from "./fact.js";
import { noteUse } from "./use.js";

export interface RecallOptions {
  /** The most facts to return: 10 unless given. */
  limit?: number | undefined;
}

const MAX_LIMIT = 10_000;

/** A fact that may be given to an agent. The store has the last word: the index only proposes. */
export function readLive(store: Store, id: string): Fact | undefined {
  const liveById = `SELECT ${selectFact(store)}, EXISTS (
      SELECT 1 FROM memtend_fact AS f WHERE f.id = +m.id AND f.approved_by <> 'adoption') AS approved
    FROM memory AS m WHERE m.id = ? AND {live m}`;
  const row = store.prepare<FactRow & { approved: number }>(liveById).get(id);
  if (!row) return undefined;
  const fact = toFact(store, row);
  const masked = fact.fact !== row.fact || fact.subject !== row.subject || fact.source !== row.source;
  return masked && !row.approved ? undefined : fact;
}

/** The live facts that best match some words or a whole question, best first; for none, those confirmed last. */
export function recallFacts(store: Store, query = "", { limit = 10 }: RecallOptions = {}): Fact[] {
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT) {
    throw usageError("the limit must be a whole number from 1 to 10,000.", "For every live fact, run: memtend list");
  }
  const ids = withIndex(store, (index) =>
    query.trim() ? rank(index, wordsOf(query), limit) : newestLive(index, limit),
  );
  const facts = store.read(() => ids.flatMap((id) => readLive(store, id) ?? []));
  noteUse(store, facts);
  return facts;
}
