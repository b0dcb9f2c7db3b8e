import { setTimeout as sleep } from "node:timers/promises";
import { quoteName } from "../../base/database.js";
import type { Store } from "../../stores/sqlite/store.js";

/** A checkpoint keeps writers out while it waits for readers, so it waits briefly and often. */
const WAIT_MS = 100;
const GAP_MS = 110;

/** Rebuilds the file. An agent that writes without `secure_delete` leaves earlier wordings in its free space. */
export function rebuild(store: Store): void {
  // VACUUM renumbers the rows of a table that has neither a key nor an index. An empty index prevents that.
  const unkeyed = store.column<string>(
    `SELECT name FROM pragma_table_list AS t WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*'
       AND name NOT GLOB 'memtend_*' AND name NOT GLOB 'mirror_*'
       AND NOT EXISTS (SELECT 1 FROM pragma_table_info(t.name) WHERE pk) AND NOT EXISTS (SELECT 1 FROM pragma_index_list(t.name))`,
  );
  try {
    for (const table of unkeyed) {
      store.db.exec(`CREATE INDEX ${quoteName(`memtend_rowids_${table}`)} ON ${quoteName(table)} (0 + 0) WHERE 0`);
    }
    store.db.exec("VACUUM");
  } finally {
    for (const index of store.column<string>("SELECT name FROM sqlite_schema WHERE name GLOB 'memtend_rowids_*'")) {
      store.db.exec(`DROP INDEX ${quoteName(index)}`);
    }
  }
}

/** Until this succeeds, the file and its WAL still hold the old pages. False if a reader keeps needing them. */
export async function emptyWal(store: Store): Promise<boolean> {
  const deadline = performance.now() + store.config.prune.lock_timeout;
  store.db.pragma(`busy_timeout = ${WAIT_MS}`);
  try {
    for (;;) {
      store.db.pragma("wal_checkpoint(PASSIVE)");
      if (store.value("PRAGMA wal_checkpoint(TRUNCATE)") === 0) return true;
      if (performance.now() > deadline) return false;
      await sleep(GAP_MS);
    }
  } finally {
    store.db.pragma(`busy_timeout = ${Math.min(store.config.prune.lock_timeout, 2 ** 31 - 1)}`);
  }
}
