import { stamp } from "../../base/time.js";
import { Trash } from "../../facts/trash.js";
import { inShortTransactions } from "../../stores/sqlite/short-transactions.js";
import type { Store } from "../../stores/sqlite/store.js";
import { pruneAct } from "./apply.js";
import { pruneSql } from "./plan.js";

const ago = (ms: number) => stamp(Date.now() - ms);

export function oldTrash(store: Store): number[] {
  return store.column<number>(pruneSql(store, "old_trash"), { before: ago(store.config.prune.trash) });
}

/** Deletes old trash, old log rows, and what memtend knew about facts that are gone. Returns the trash rows deleted. */
export async function sweep(store: Store, deadline: number): Promise<number> {
  const inBatches = <T>(items: T[], remove: (batch: T[]) => void) =>
    inShortTransactions(store, pruneAct, items.length, (first, last) => remove(items.slice(first, last + 1)), {
      deadline,
    });
  const deleteFrom =
    (table: string, key: string, guard = "1") =>
    (batch: unknown[]) =>
      store
        .prepare(`DELETE FROM ${table} WHERE ${key} IN (SELECT value FROM json_each(?)) AND ${guard}`)
        .run(JSON.stringify(batch));

  const trash = new Trash(store);
  const { history, trash: trashPeriod } = store.config.prune;
  const cutOffs = { history: ago(history), trash: ago(trashPeriod) };
  // An undo meanwhile may free a place in the trash for a new row, so each batch is checked again.
  const stillOld = "SELECT seq FROM memtend_trash WHERE seq IN (SELECT value FROM json_each(?)) AND trashed_at <= ?";
  const deleted = await inBatches(oldTrash(store), (batch) =>
    trash.discard(store.column(stillOld, JSON.stringify(batch), cutOffs.trash)),
  );
  const trimmed = await inBatches(store.column(pruneSql(store, "old_log"), cutOffs), deleteFrom("memtend_log", "seq"));
  if (deleted + trimmed === 0) return 0;

  for (const table of tablesByFact(store)) {
    const gone = `NOT EXISTS (SELECT 1 FROM memory WHERE memory.id = ${table}.id)`;
    const orphans = store.column(
      `SELECT id FROM ${table} WHERE ${gone} AND id NOT IN (SELECT id FROM memtend_trash WHERE id NOT NULL)`,
    );
    await inBatches(orphans, deleteFrom(table, "id", gone));
  }
  return deleted;
}

export function tablesByFact(store: Store): string[] {
  return store.column<string>(
    `SELECT t.name FROM main.sqlite_schema AS t, pragma_table_info(t.name, 'main') AS c
     WHERE t.type = 'table' AND c.name = 'id' AND t.name GLOB 'memtend_*' AND t.name NOT GLOB '*[^a-z_]*'
       AND t.name NOT GLOB 'memtend_trash*' AND t.name <> 'memtend_log'`,
  );
}
