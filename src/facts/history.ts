import { Changed, type Store } from "../stores/sqlite/store.js";
import { predecessorsOf, successorOf } from "./chain.js";
import { type StatedFact, selectFact } from "./fact.js";
import { findFact, noSuchFact, type StatedRow, toStatedFact } from "./read.js";

export interface HistoryEntry {
  at: string;
  event: "insert" | "update" | "delete" | "found" | "hold" | "release" | "approve";
  /** The columns that an update changed. */
  columns: string[];
  /** The fact's successor at that time; for a hold or a release, its reason. */
  other: string | null;
  /** Such as "user:ann" or "agent:cursor". Null for plain SQL. */
  actor: string | null;
  /** The memtend command. */
  action: string | null;
}

export interface Version extends StatedFact {
  /** Oldest first, as far back as the log is kept. */
  changes: HistoryEntry[];
}

type LogRow = Omit<HistoryEntry, "columns"> & { id: string; changed: number | null };

/** The chain that a fact belongs to, oldest first, with those of its members that are in the trash. @internal */
export function historyOf(store: Store, id: string): Version[] {
  return store.read(() => {
    const places = placesInChain(store, id);
    const ids = JSON.stringify([...places.keys()]);
    const versions = new Map<string, Version>();
    const trashed = store.prepare<StatedRow>(
      `SELECT ${selectFact(store, "memtend_trash")}, 'trashed' AS state FROM memtend_trash AS m
       WHERE m.id IN (SELECT value FROM json_each(?)) ORDER BY seq`,
    );
    for (const row of trashed.all(ids)) versions.set(row.id, { ...toStatedFact(store, row), changes: [] });
    for (const member of places.keys()) {
      const fact = findFact(store, member);
      if (fact) versions.set(member, { ...fact, changes: [] });
    }
    if (!versions.has(id)) throw noSuchFact(store, id);

    const log = store.prepare<LogRow>(
      `SELECT id, at, event, changed, other, actor, action FROM memtend_log
       WHERE id IN (SELECT value FROM json_each(?)) ORDER BY seq`,
    );
    for (const { id: member, changed, ...entry } of log.all(ids)) {
      const columns = Object.entries(Changed).flatMap(([column, bit]) => ((changed ?? 0) & bit ? [column] : []));
      versions.get(member)?.changes.push({ ...entry, columns });
    }
    const place = (version: Version) => places.get(version.id) ?? 0;
    return [...versions.values()].sort(
      (a, b) => place(a) - place(b) || String(a.created_at).localeCompare(String(b.created_at), "en"),
    );
  });
}

/** Each member's distance from `id`: negative for earlier ones. */
function placesInChain(store: Store, id: string): Map<string, number> {
  const trashLinks = new Map<string, [id: string, step: number][]>();
  const link = (from: string, to: string, step: number) => {
    if (!trashLinks.get(from)?.push([to, step])) trashLinks.set(from, [[to, step]]);
  };
  const links = store.prepare<{ earlier: string; later: string }>(
    `SELECT id AS earlier, CAST(superseded_by AS TEXT) AS later FROM memtend_trash WHERE superseded_by IS NOT NULL
     UNION ALL
     SELECT l.id, t.id FROM memtend_trash_link AS l JOIN memtend_trash AS t ON t.seq = l.trash`,
  );
  for (const { earlier, later } of links.iterate()) {
    link(earlier, later, 1);
    link(later, earlier, -1);
  }

  const places = new Map([[id, 0]]);
  for (const [member, place] of places) {
    const reach = (other: string | undefined, step: number) => {
      if (other !== undefined && !places.has(other)) places.set(other, place + step);
    };
    reach(successorOf(store, member), 1);
    for (const earlier of predecessorsOf(store, member)) reach(earlier, -1);
    for (const [other, step] of trashLinks.get(member) ?? []) reach(other, step);
  }
  return places;
}
