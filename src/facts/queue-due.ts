import { sqlBlock } from "../base/sql-files.js";
import { DAY } from "../base/time.js";
import { checkFindings } from "../checks/findings.js";
import { reviewAfter } from "../config/sections/store.js";
import { type EntryKind, toEntry } from "../search/entry.js";
import { readSource } from "../search/follow.js";
import type { IndexFile } from "../search/index-file.js";
import { countBefore, entryOf, oldestBefore } from "../search/kinds.js";
import type { Store } from "../stores/sqlite/store.js";
import type { Candidate } from "./queue-item.js";
import { hasOwnUseColumn, recordedSince, recordsAllUse } from "./use.js";

/** The facts that are due for one kind of reason. */
export interface Section {
  count: number;
  first: Candidate[];
}

const block = (name: string) => sqlBlock("queue.sql", name);
const julian = (time: number) => time / DAY + 2_440_587.5;

function cutoffs(store: Store) {
  const after = reviewAfter(store.config, store.entry);
  return { overdue: julian(Date.now() - after), unused: julian(Date.now() - store.config.review.unused) };
}

/** To have been kept answers these doubts. It mends no date and lifts no hold. */
const SETTLED_BY_KEEPING = ["ended", "flagged", "temporary"];

/** The held facts, and then the others in the queue's order. Only the first few of each kind are read. */
export function dueSections(store: Store, index: IndexFile, wanted: { held: number; others: number }) {
  const limits = cutoffs(store);
  const setAside = store.prepare<{ id: string; snoozed: number }>(block("set_aside")).all(limits);
  const snoozed = new Map(setAside.map((row) => [row.id, row.snoozed === 1]));
  const findings = new Map(checkFindings(store).map((finding) => [finding.id, finding]));
  const evidence = new Set(
    [...findings.values()]
      .filter(({ id, queued }) => queued && !snoozed.get(id) && entryOf(index, id)?.kind !== "held")
      .map(({ id }) => id),
  );

  const before = (kind: EntryKind) => (kind === "overdue" ? limits.overdue : Number.POSITIVE_INFINITY);
  const isLeftOut = (id: string, kind: EntryKind) =>
    evidence.has(id) || snoozed.get(id) || (snoozed.has(id) && SETTLED_BY_KEEPING.includes(kind));
  const leftOut = [...new Set([...snoozed.keys(), ...evidence])].flatMap((id) => {
    const { kind, confirmed = 0 } = entryOf(index, id) ?? {};
    return kind && confirmed < before(kind) && isLeftOut(id, kind) ? [kind] : [];
  });
  const firstOf = (kind: EntryKind, most: number) => {
    const ids: string[] = [];
    for (const id of oldestBefore(index, kind, before(kind))) {
      if (ids.length >= most) break;
      if (!isLeftOut(id, kind)) ids.push(id);
    }
    return ids;
  };
  const indexed = (kind: EntryKind, ids = firstOf(kind, wanted.others)): Section => ({
    count: countBefore(index, kind, before(kind)) - leftOut.filter((each) => each === kind).length,
    first: ids.map((id) => ({ id, kind, finding: kind === "held" ? findings.get(id) : undefined })),
  });
  const listed = (all: Candidate[]): Section => ({ count: all.length, first: all.slice(0, wanted.others) });

  const heldByCheck = [...findings.keys()].filter((id) => entryOf(index, id)?.kind === "held" && !snoozed.get(id));
  return {
    held: indexed("held", [...new Set([...heldByCheck, ...firstOf("held", wanted.held)])].slice(0, wanted.held)),
    others: [
      listed([...evidence].map((id) => ({ id, kind: "evidence", finding: findings.get(id) }))),
      listed(
        firstOf("ended", Number.POSITIVE_INFINITY)
          .map((id): Candidate => ({ id, kind: "ended", previous: store.value(block("previous"), { id }) }))
          .filter(({ previous }) => previous !== undefined),
      ),
      indexed("expiry"),
      indexed("flagged"),
      indexed("temporary"),
      indexed("overdue"),
      listed(
        unusedIds(store)
          .filter((id) => !snoozed.has(id) && !evidence.has(id) && entryOf(index, id)?.kind === "overdue")
          .map((id) => ({ id, kind: "unused" })),
      ),
    ],
  };
}

/** Facts that are not overdue, longest unused first; none until use has been on record for as long as that takes. */
function unusedIds(store: Store, id?: string): string[] {
  if (!recordsAllUse(store)) return [];
  const limits = cutoffs(store);
  const own = hasOwnUseColumn(store);
  const recorded =
    julian(recordedSince(store)) <= limits.unused || (own && store.value(block("used_long_ago"), limits));
  if (!recorded) return [];
  const sql = block("unused").replaceAll("OWN", own ? "m.last_used_at" : "NULL");
  return store.column(id === undefined ? sql : sql.replace("ORDER", "AND m.id = :id ORDER"), { ...limits, id });
}

export function answeredThisWeek(store: Store): number {
  return store.value<number>(block("answered")) ?? 0;
}

/** Whether an answer about this fact counts towards the week's share. One about a held fact never does. */
export function isDue(store: Store, id: string): boolean {
  const row = readSource(store, id);
  const entry = row && toEntry(row);
  if (!entry?.kind || entry.kind === "held") return false;
  if (entry.kind !== "overdue" || entry.confirmed < cutoffs(store).overdue) return true;
  return unusedIds(store, id).length > 0 || checkFindings(store, id).some(({ queued }) => queued);
}
