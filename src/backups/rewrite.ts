import { closeSync, constants, cpSync, existsSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { explain, MemtendError } from "../base/errors.js";
import type { Config } from "../config/schema.js";
import { refreshCarried } from "./carried.js";
import { factsFile, REWRITTEN } from "./catalog.js";
import { publish, withBackups } from "./folder.js";
import { type BackedUpFile, type Backup, readManifest, writeManifest } from "./manifest.js";
import { seal, sealBeside } from "./seal.js";
import { checkFacts, checkSqlite } from "./sqlite.js";
import { checksumFaults } from "./verify.js";

/**
 * Lets `change` edit the files of a private copy of a backup, checks them, and puts the copy in the backup's place.
 * At every instant one of the two is listed, and whole. A backup whose checksums fail is refused unless `damaged`
 * is set; it then stays marked as damaged.
 */
export async function rewriteBackup(
  config: Config,
  { name }: Backup,
  change: (folder: string) => void | Promise<void>,
  options: { damaged?: boolean } = {},
): Promise<Backup> {
  const folder = join(config.backup.dir, name);
  const rewrite = async (partial: string): Promise<Backup> => {
    cpSync(folder, partial, { recursive: true, mode: constants.COPYFILE_FICLONE });
    const copy = { name, folder: partial, manifest: readManifest(partial) };
    const [fault] = checksumFaults(copy);
    if (fault && !options.damaged) {
      throw new MemtendError(`cannot rewrite the backup ${name}: ${fault}.`, `It cannot be restored; delete ${folder}`);
    }
    await change(partial);
    if (fault) copy.manifest.damaged = true;
    for (const store of Object.keys(copy.manifest.stores)) await reseal(copy, store);
    copy.manifest.files = refreshCarried(config, copy);
    writeManifest(partial, copy.manifest);
    publish(partial, folder + REWRITTEN);
    return { ...copy, folder };
  };
  return withBackups(config, (scratch) => rewrite(scratch())).catch((error) => {
    throw explain(error, `rewrite the backup ${name}`);
  });
}

async function reseal(copy: Backup, name: string): Promise<void> {
  const { folder, manifest } = copy;
  const store = manifest.stores[name];
  if (!store) return;
  const files: BackedUpFile[] = [];
  for (const file of store.files) {
    const path = join(folder, file.name);
    if (manifest.damaged) {
      files.push(existsSync(path) ? seal(folder, file.name) : file);
      continue;
    }
    const [, sealed] = await sealBeside(folder, file.name, () => {
      if (path === factsFile(copy, name)) store.rows = checkFacts(path).counts.get("memory") ?? 0;
      else if (isSqlite(path)) checkSqlite(path);
    });
    files.push(sealed);
  }
  store.files = files;
}

function isSqlite(path: string): boolean {
  const header = Buffer.alloc(16);
  const file = openSync(path, "r");
  try {
    readSync(file, header);
  } finally {
    closeSync(file);
  }
  return header.toString() === "SQLite format 3\0";
}
