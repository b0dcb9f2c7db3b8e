import { createHash } from "node:crypto";
import { createReadStream, mkdirSync, mkdtempSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { stamp } from "../base/time.js";
import type { Config } from "../config/schema.js";
import { type BackedUpFile, type Backup, MANIFEST, type Manifest } from "./manifest.js";

export interface Snapshot {
  /** Relative to the backup's folder. */
  files: string[];
  rows: number;
}

export interface BackupSource {
  name: string;
  kind: string;
  /** Writes a consistent, checked copy into the folder: as `NAME.db`, or under `NAME/`. */
  snapshot(folder: string): Promise<Snapshot>;
}

/** Writes one dated folder. It gets its name only once it is whole. */
export async function takeBackup(config: Config, sources: BackupSource[], label?: string): Promise<Backup> {
  mkdirSync(config.backup.dir, { recursive: true, mode: 0o700 });
  const partial = mkdtempSync(join(config.backup.dir, ".partial-"));
  try {
    const manifest: Manifest = { memtend_backup: 1, created_at: stamp(), ...(label && { label }), stores: {} };
    for (const source of sources) {
      const { files, rows } = await source.snapshot(partial);
      manifest.stores[source.name] = {
        kind: source.kind,
        rows,
        files: await Promise.all(files.map((name) => describe(partial, name))),
      };
    }
    writeFileSync(join(partial, MANIFEST), JSON.stringify(manifest, null, 2));
    const name = [new Date().toISOString().replaceAll(":", ""), label].filter(Boolean).join("-");
    const folder = join(config.backup.dir, name);
    renameSync(partial, folder);
    return { name, folder, manifest };
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}

async function describe(folder: string, name: string): Promise<BackedUpFile> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(join(folder, name)), hash);
  return { name, bytes: statSync(join(folder, name)).size, sha256: hash.digest("hex") };
}
