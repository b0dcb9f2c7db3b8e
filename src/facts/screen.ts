import { loadTombstones } from "../state/tombstones.js";
import { inShortTransactions } from "../stores/sqlite/short-transactions.js";
import type { Store } from "../stores/sqlite/store.js";
import { findLabelled, hasCredential } from "../text/credentials.js";
import { type HoldReason, hold, release } from "./holds.js";

interface Written {
  id: string;
  subject: unknown;
  fact: unknown;
  source: unknown;
  /** The reasons of its holds. */
  holds: string | null;
}

const COLUMNS = `CAST(id AS TEXT) AS id, subject, fact, source,
  (SELECT group_concat(reason) FROM memtend_hold AS h WHERE h.id = +memory.id) AS holds`;

export function holdsCredential(row: { subject: unknown; fact: unknown; source: unknown }): boolean {
  const [subject, fact] = [String(row.subject), String(row.fact)];
  return [fact, subject, String(row.source)].some(hasCredential) || findLabelled(subject, fact) !== undefined;
}

/**
 * Reads the text written since the last call, or all of it the first time. A fact with a credential, or with an erased
 * text, is held; one that has been rewritten without it is released. An approval stands until the text changes.
 * Returns the number held.
 */
export async function screen(store: Store): Promise<number> {
  const cursor = store.meta<number>("cursor screen");
  const head = store.logHead();
  if (cursor === head) return 0;
  const tombstones = loadTombstones(store.config);
  const written =
    cursor === undefined
      ? store.prepare<Written>(`SELECT ${COLUMNS} FROM memory WHERE id IS NOT NULL`).iterate()
      : store
          .prepare<Written>(
            `SELECT ${COLUMNS} FROM memory
             WHERE id IN (SELECT id FROM memtend_log WHERE seq > ? AND (event = 'insert' OR changed & 7))`,
          )
          .iterate(cursor);
  const flips: [id: string, reason: HoldReason, found: boolean][] = [];
  const compare = (row: Written, reason: HoldReason, found: boolean) => {
    if (found !== Boolean(row.holds?.includes(reason))) flips.push([row.id, reason, found]);
  };
  for (const row of written) {
    compare(row, "credential", holdsCredential(row));
    if (tombstones.size > 0) compare(row, "erased", tombstones.matchesText(row.fact));
  }

  const held = new Set<string>();
  await inShortTransactions(store, { actor: "memtend", action: "screen" }, flips.length, (first, last) => {
    for (const [id, reason, found] of flips.slice(first, last + 1)) {
      if (!found) release(store, id, reason);
      else if (!approvedByPerson(store, id) && hold(store, id, reason)) held.add(id);
    }
  });
  store.transact(() => store.setMeta("cursor screen", head));
  return held.size;
}

function approvedByPerson(store: Store, id: string): boolean {
  return store.value("SELECT 1 FROM memtend_fact WHERE id = ? AND approved_by <> 'adoption'", id) === 1;
}
