import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { backupsOf } from "../../backups/catalog.js";
import { snapshotSqlite } from "../../backups/sqlite.js";
import { type Snapshot, takeBackup } from "../../backups/take.js";
import { HOUR, stamp } from "../../base/time.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { withAdapter } from "../kinds.js";
import type { Store } from "../sqlite/store.js";
import { mirrorMeta } from "./last-pull.js";
import { type Mirror, mirrorOf } from "./mirror.js";

/** Writes the mirror as `NAME.db`, and the store's own files under `NAME/`. */
export async function snapshotMirrored(store: Store, folder: string): Promise<Snapshot> {
  const copy = await snapshotSqlite(store.db, store.name, folder);
  const { adapter } = mirrorOf(store);
  const inner = join(folder, store.name);
  mkdirSync(inner, { mode: 0o700 });
  const { files, rows } = await adapter.snapshot(inner);
  const verified = await adapter.verify(inner);
  if (verified !== rows) throw new Error(`the copy has ${verified} facts, not ${rows}`);
  return { files: [...copy.files, ...files.map((file) => `${store.name}/${file}`)], rows: copy.rows };
}

/** Reads the store's own files in a backup. Returns their rows, or throws if they are damaged. */
export function verifyMirrored(config: Config, entry: StoreConfig, folder: string): Promise<number> {
  return withAdapter(config, entry, (adapter) => adapter.verify(join(folder, entry.name)));
}

/** A busy agent changes its store between any two commands, so a backup from the last hour will do as well. */
export async function backUpBeforePush({ store }: Mirror): Promise<void> {
  const { config, entry, name } = store;
  const newest = backupsOf(config, name)[0]?.manifest.created_at ?? "";
  if (newest <= stamp() && (newest > stamp(Date.now() - HOUR) || newest > (mirrorMeta(store, "changed_at") ?? "")))
    return;
  const source = { name, kind: entry.kind, snapshot: (folder: string) => snapshotMirrored(store, folder) };
  await takeBackup(config, [source], "change");
}
