import { baselineOf, dropsOf } from "../../backups/drops.js";
import { snapshotSqlite } from "../../backups/sqlite.js";
import type { BackupSource } from "../../backups/take.js";
import { Exit, explain } from "../../base/errors.js";
import type { StoreConfig } from "../../config/schema.js";
import { openStore } from "../../stores/open.js";
import { connect } from "../../stores/sqlite/connect.js";
import type { Store } from "../../stores/sqlite/store.js";
import type { Run } from "../job.js";

export interface OpenSource extends BackupSource {
  close?(): void;
}

/** Readies a store as every job does. If that fails, the source fails in its turn, and so is marked missing. */
export async function openSource(run: Run, entry: StoreConfig, acceptDrop: boolean): Promise<OpenSource> {
  const { name, kind } = entry;
  try {
    const store = await ready(run, entry);
    return {
      name,
      kind,
      close: () => store.close(),
      async snapshot(folder) {
        const snapshot = await (kind === "sqlite"
          ? snapshotSqlite(store.db, name, folder)
          : (await import("../../stores/mirror/backup.js")).snapshotMirrored(store, folder));
        const drops = acceptDrop ? [] : dropsOf(store.db, snapshot.rows, baselineOf(run.config, name));
        return { ...snapshot, ...(drops.length > 0 && { drops }) };
      },
    };
  } catch (error) {
    return { name, kind, snapshot: () => Promise.reject(error) };
  }
}

async function ready(run: Run, entry: StoreConfig): Promise<Store> {
  try {
    await run.withStore(entry, () => {});
  } catch (error) {
    // A copy only reads, so an agent that sits on the write lock doesn't cost the night's backup.
    if (entry.kind !== "sqlite" || explain(error, "").exitCode !== Exit.busy) throw error;
    run.log("warning", `${entry.name}: another process holds the write lock, so the store is copied as it stands`);
  }
  return entry.kind === "sqlite" ? connect(run.config, entry) : openStore(run.config, entry, { offline: true });
}
