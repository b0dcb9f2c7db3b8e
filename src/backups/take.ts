import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { explain, MemtendError } from "../base/errors.js";
import { stamp } from "../base/time.js";
import type { Config } from "../config/schema.js";
import { maskCredentials } from "../text/credentials.js";
import { writeCarried } from "./carried.js";
import { backupName, entriesOf, listBackups } from "./catalog.js";
import { publish, withBackups } from "./folder.js";
import { stateId } from "./inherit.js";
import {
  type Access,
  type BackedUpFile,
  type BackedUpStore,
  type Backup,
  type Manifest,
  writeManifest,
} from "./manifest.js";
import { seal } from "./seal.js";

export interface Snapshot extends Pick<BackedUpStore, "rows" | "log_head" | "drops"> {
  /** Names relative to the backup's folder, or files that are sealed already. */
  files: (string | BackedUpFile)[];
}

export interface BackupSource {
  name: string;
  kind: string;
  /** Writes a consistent, checked copy into the folder: as `NAME.db`, or under `NAME/`. */
  snapshot(folder: string): Promise<Snapshot>;
}

/**
 * Writes one dated folder, which gets its name only once it is whole. With `onFailure`, a store that fails is marked
 * missing and the rest are kept; without it, the first failure ends the backup.
 */
export async function takeBackup(
  config: Config,
  sources: BackupSource[],
  label?: string,
  onFailure?: (error: MemtendError) => void,
): Promise<Backup> {
  const { dir } = config.backup;
  const write = async (partial: string): Promise<Backup> => {
    const taken = entriesOf(dir);
    let time = Date.now();
    while (taken.includes(backupName(time, label))) time++;
    const manifest: Manifest = {
      memtend_backup: 1,
      name: backupName(time, label),
      sequence: (listBackups(config)[0]?.manifest.sequence ?? 0) + 1,
      created_at: stamp(time),
      label,
      state_dir: config.state_dir,
      state_id: stateId(config),
      stores: {},
      missing: {},
      files: [],
    };
    for (const source of sources) {
      try {
        manifest.stores[source.name] = await copyStore(config, source, partial);
      } catch (cause) {
        const error = explain(cause, `back up store "${source.name}"`);
        if (!onFailure) throw error;
        onFailure(error);
        manifest.missing[source.name] = maskCredentials(error.message);
        for (const name of [source.name, `${source.name}.db`, `${source.name}.db-journal`]) {
          rmSync(join(partial, name), { recursive: true, force: true });
        }
      }
    }
    if (Object.keys(manifest.stores).length === 0) throw new NothingCopied();
    manifest.files = writeCarried(config, partial);
    writeManifest(partial, manifest);
    publish(partial, join(dir, manifest.name));
    return { name: manifest.name, folder: join(dir, manifest.name), manifest };
  };
  return withBackups(config, (scratch) => write(scratch())).catch((error) => {
    throw explain(error, `write a backup in ${dir}`);
  });
}

/** Every store failed, and each failure has been reported. */
export class NothingCopied extends MemtendError {
  constructor() {
    super("no backup was written.", "The older ones are untouched: memtend backups");
  }
}

async function copyStore(config: Config, source: BackupSource, folder: string): Promise<BackedUpStore> {
  const { files, ...snapshot } = await source.snapshot(folder);
  const sealed: BackedUpFile[] = [];
  for (const file of files) sealed.push(typeof file === "string" ? seal(folder, file) : file);
  const path = config.stores.find((entry) => entry.name === source.name)?.path;
  return {
    kind: source.kind,
    path,
    access: path === undefined ? undefined : accessOf(path),
    ...snapshot,
    files: sealed,
  };
}

export function accessOf(path: string): Access | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats && { uid: stats.uid, gid: stats.gid, mode: stats.mode & 0o777 };
}
