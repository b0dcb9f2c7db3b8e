import type { EntryKind } from "./entry.js";
import type { IndexFile } from "./index-file.js";

const LIVE_KINDS: EntryKind[] = ["expiry", "flagged", "temporary", "overdue"];

/** How many facts of a kind were last confirmed before a Julian day. */
export function countBefore(index: IndexFile, kind: EntryKind, before = Number.POSITIVE_INFINITY): number {
  return index.value<number>(
    `SELECT (SELECT total(facts) FROM tally WHERE kind = :kind AND day < :day)
       + (SELECT count(*) FROM entry WHERE kind = :kind AND confirmed >= :day AND confirmed < :before)`,
    { kind, before, day: Math.floor(before) },
  ) as number;
}

/** Their ids, least recently confirmed first. */
export function oldestBefore(index: IndexFile, kind: EntryKind, before: number): IterableIterator<string> {
  return index
    .prepare<string>("SELECT id FROM entry WHERE kind = ? AND confirmed < ? ORDER BY confirmed")
    .pluck()
    .iterate(kind, before);
}

export function entryOf(index: IndexFile, id: string): { kind: EntryKind | null; confirmed: number } | undefined {
  return index
    .prepare<{ kind: EntryKind | null; confirmed: number }>("SELECT kind, confirmed FROM entry WHERE id = ?")
    .get(id);
}

export function countLive(index: IndexFile): number {
  return LIVE_KINDS.reduce((sum, kind) => sum + countBefore(index, kind), 0);
}

/** The ids of the live facts that were confirmed last. */
export function newestLive(index: IndexFile, limit: number): string[] {
  const each = LIVE_KINDS.map((kind) => `SELECT id, confirmed, n FROM entry WHERE kind = '${kind}'`);
  return index.column(`${each.join(" UNION ALL ")} ORDER BY confirmed DESC, n DESC LIMIT +?`, limit);
}
