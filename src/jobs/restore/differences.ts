import { MAP_ALL } from "../../backups/sqlite.js";
import { sqlBlock } from "../../base/sql-files.js";
import type { Store } from "../../stores/sqlite/store.js";
import { type RestorePlan, some } from "./plan.js";
import type { Schemas } from "./schema.js";
import { SharedTable } from "./tables.js";

export function restoreSql(store: Store, name: string): string {
  return store.expand(sqlBlock("restore.sql", name)).replace(/\bKEY\b(?<!PRIMARY KEY)/g, store.rowKey());
}

/** Makes the staged copy readable as `source`, for as long as the store is open. */
export function attachSource(store: Store, staged: Store): void {
  store.db.prepare("ATTACH ? AS source").run(staged.db.name);
  store.db.exec(`PRAGMA main.${MAP_ALL}; PRAGMA source.${MAP_ALL}; PRAGMA main.cache_size = -65536`);
}

/** Fills `temp.memtend_difference`. Returns the comparison of `memory`, where both sides define it alike. */
export function findDifferences(store: Store, schemas: Schemas): SharedTable | undefined {
  const table = schemas.shares("memory") ? new SharedTable(store.db, "memory") : undefined;
  table?.compare();
  store.db.exec(
    restoreSql(store, "differences").replace(/\b(STALE|FRESH)\b/g, (word) => {
      const side = word === "STALE" ? "main" : "source";
      return table?.only(side) ?? `${side}.memory`;
    }),
  );
  return table;
}

export function summariseDifferences(store: Store): Pick<RestorePlan, "back" | "going" | "reverted"> {
  const of = (event: string, side: string) =>
    some(store, `temp.memtend_difference WHERE event = '${event}'`, `${side}.memory`);
  return { back: of("insert", "source"), going: of("delete", "main"), reverted: of("update", "source") };
}
