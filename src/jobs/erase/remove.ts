import { Trash } from "../../facts/trash.js";
import type { Store } from "../../stores/sqlite/store.js";
import { tablesByFact } from "../prune/sweep.js";
import { displacesNothing } from "./chains.js";
import { FactTable, type Found, hasTable } from "./table.js";
import type { Work } from "./work.js";

const LISTED = "IN (SELECT value FROM json_each(?))";

/** Deletes the doomed rows of a store or of a copy, and all that memtend knew of them. Call it in a transaction. */
export function removeRows(store: Store, work: Work, live: boolean): number {
  const [memory, trash] = FactTable.of(store, work.sought.phrase);
  const rows = work.doomedIn(memory, live);
  if (rows.length > 0) deleteFacts(memory, rows);
  const trashed = trash ? work.doomedIn(trash) : [];
  if (trashed.length > 0) new Trash(store).discard(trashed.map(({ key }) => Number(key)));

  const left = new Set(memory.withIds(work.task.ids).map(({ id }) => id));
  const gone = JSON.stringify(work.task.ids.filter((id) => !left.has(id)));
  for (const table of [...tablesByFact(store), "memtend_trash_link"].filter((name) => hasTable(store, name))) {
    store.prepare(`DELETE FROM main.${table} WHERE id ${LISTED}`).run(gone);
  }
  if (hasTable(store, "memtend_log")) {
    // The rows stay, since every job checks that the log accounts for the table. An id can tell as much as a text.
    store.prepare(`UPDATE memtend_log SET id = NULL, other = NULL, action = 'erase' WHERE id ${LISTED}`).run(gone);
    store.prepare(`UPDATE memtend_log SET other = NULL WHERE other ${LISTED}`).run(gone);
  }
  store.db.function("memtend_tells", (text) => Number(typeof text === "string" && work.matches(text)));
  if (hasTable(store, "memtend_review")) {
    store.db.exec("UPDATE memtend_review SET evidence = '[erased]' WHERE memtend_tells(evidence)");
  }
  if (work.sought.phrase && hasTable(store, "memtend_watch")) {
    store.db.exec("DELETE FROM memtend_watch WHERE memtend_tells(expect) OR memtend_tells(pattern)");
  }
  // ANALYZE keeps samples of indexed values.
  if (hasTable(store, "sqlite_stat4")) store.db.exec("DELETE FROM sqlite_stat4 WHERE tbl = 'memory' COLLATE NOCASE");
  return rows.length + trashed.length;
}

function deleteFacts(memory: FactTable, rows: Found[]): void {
  const { store, key } = memory;
  const doomed = new Set(rows.map(({ id }) => id));
  const links = memory.links();
  const point = (id: string, next: string | null) =>
    store
      .prepare(
        `UPDATE memory SET superseded_by = (SELECT id FROM memory WHERE id IN (:next, CAST(:next AS INTEGER)) AND CAST(id AS TEXT) = :next)
         WHERE id IN (:id, CAST(:id AS INTEGER)) AND CAST(id AS TEXT) = :id`,
      )
      .run({ id, next });

  for (const [id, { next }] of links) {
    if (next === null || !doomed.has(next)) continue;
    // With foreign keys on, the table's own cascade would otherwise run the length of a chain, and past its limit.
    if (doomed.has(id) || displacesNothing(links, next)) {
      point(id, null);
      continue;
    }
    const passed = new Set([next]);
    let last = next;
    for (const each of passed) {
      last = links.get(each)?.next ?? each;
      if (doomed.has(last)) passed.add(last);
    }
    // With no successor left it dangles, and so stays replaced; the cascade would delete it.
    if (!doomed.has(last)) point(id, last);
    else if (store.value("PRAGMA foreign_keys")) refuse("a fact that stays is replaced by it");
  }

  const remove = store.prepare(`DELETE FROM memory WHERE ${key} = ?`);
  for (const row of rows) if (remove.run(row.key).changes === 0) refuse("a trigger kept the row");
}

function refuse(cause: string): never {
  throw Object.assign(new Error(cause), { code: "SQLITE_CONSTRAINT" });
}
