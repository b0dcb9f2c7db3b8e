import { MAP_ALL } from "../../backups/sqlite.js";
import { sqlBlock } from "../../base/sql-files.js";
import { DAY } from "../../base/time.js";
import type { Store } from "../../stores/sqlite/store.js";

/** What is due. The rows themselves wait in `temp.leaving`, numbered from 1. */
export interface PrunePlan {
  expired: number;
  history: number;
  /** How many of the first rows have no predecessor, and can go in bulk. */
  unlinked: number;
  /** The log's head and the schema's version when the plan was made. */
  seen: number;
  schemaVersion: number;
}

export function pruneSql(store: Store, name: string): string {
  return sqlBlock("prune.sql", name).replace(/(?<!PRIMARY )\bKEY\b/g, () => store.rowKey());
}

/** Applies the rules of sql/prune.sql to one moment's contents, and changes nothing. */
export function planPrune(store: Store): PrunePlan {
  for (const table of ["link", "deep", "due", "touched"]) store.db.exec(`DROP TABLE IF EXISTS temp.${table}`);
  store.db.exec(sqlBlock("trash.sql", "tables"));
  // Mapping speeds up these scattered reads, but slows the writes that follow.
  store.db.pragma(MAP_ALL);
  const plan = store.read(() => {
    const policy = { history: store.config.prune.history / DAY, adopted_at: store.meta("adopted_at") };
    store.prepare(pruneSql(store, "links")).run(policy);
    for (const step of ["depths", "due", "spare_current", "order"]) store.db.exec(store.expand(pruneSql(store, step)));
    const counts = store
      .prepare(
        `SELECT total(reason = 'expired') AS expired, total(reason = 'history') AS history,
           total(NOT has_predecessor) AS unlinked FROM temp.due`,
      )
      .get() as Pick<PrunePlan, "expired" | "history" | "unlinked">;
    return { ...counts, seen: store.logHead(), schemaVersion: store.schemaVersion() };
  });
  store.db.exec("PRAGMA mmap_size = 0");
  return plan;
}
