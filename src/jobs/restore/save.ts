import { writeFileSync } from "node:fs";
import { flush } from "../../backups/seal.js";
import { snapshotSqlite } from "../../backups/sqlite.js";
import { takeBackup } from "../../backups/take.js";
import { snapshotMirrored } from "../../stores/mirror/backup.js";
import { hasMemoryTable } from "../../stores/sqlite/shape.js";
import type { Store } from "../../stores/sqlite/store.js";
import { damagedName } from "./replace-file.js";

/** Saves a store as it is before a restore, and returns where. `first` is called just before it is read. */
export async function savePresent(store: Store, first: () => unknown = () => {}): Promise<string | undefined> {
  const { name, kind } = store.entry;
  if (hasMemoryTable(store)) {
    const snapshot = (folder: string) => {
      first();
      return kind === "sqlite" ? snapshotSqlite(store.db, name, folder) : snapshotMirrored(store, folder);
    };
    return (await takeBackup(store.config, [{ name, kind, snapshot }], "restore")).folder;
  }
  // Without facts, it would be a backup that doesn't restore.
  first();
  if (!store.value("SELECT 1 FROM sqlite_schema WHERE type = 'table'")) return undefined;
  const aside = damagedName(store.db.name);
  writeFileSync(aside, "", { mode: 0o600 });
  store.db.prepare("VACUUM INTO ?").run(aside);
  flush(aside);
  return aside;
}
