import { chmodSync, copyFileSync, existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "../../base/database.js";
import { codeOf, Exit, explain, MemtendError } from "../../base/errors.js";
import { type Log, silent } from "../../base/log.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { isWritable } from "../../config/sections/store.js";
import { stateFolder } from "../../state/state.js";
import { withAdapter } from "../kinds.js";
import { setMirrorMeta } from "./last-pull.js";
import { mirrorPath } from "./mirror.js";
import { openMirror } from "./open.js";
import { type PullOptions, pull } from "./pull.js";
import { readOnlyError } from "./read-only.js";

/** Throws what a restore would, so that nobody is asked about a plan that can't be carried out. */
export async function requireRestorable(config: Config, entry: StoreConfig): Promise<void> {
  if (!isWritable(entry)) {
    const { message, next } = readOnlyError(config, entry);
    throw new MemtendError(
      message,
      `${next}\nTo get a backup's files without touching the store: memtend restore --to DIR`,
    );
  }
  const obstacle = await withAdapter(config, entry, (adapter) => adapter.blocked?.());
  if (obstacle) {
    throw new MemtendError(
      `cannot restore store "${entry.name}": ${obstacle}.`,
      "Stop the agent, then run the command again.",
      Exit.busy,
    );
  }
}

/** Puts a backup's files in place of the store, and makes the mirror follow. Changes that were waiting still wait. */
export async function restoreMirrored(
  config: Config,
  entry: StoreConfig,
  folder: string,
  options: Pick<PullOptions, "act" | "leaving"> & { log?: Log | undefined },
): Promise<void> {
  await requireRestorable(config, entry);
  if (!isUsable(mirrorPath(config, entry))) putMirrorBack(config, entry, folder);
  const mirror = await openMirror(config, entry, { offline: true, log: options.log ?? silent });
  try {
    await mirror.exclusively(async () => {
      mirror.own.transact(() => setMirrorMeta(mirror.own, "cursor", undefined));
      await mirror.adapter.restore?.(join(folder, entry.name));
      await pull(mirror, { ...options, acceptEmpty: true });
    });
  } catch (error) {
    throw explain(error, `restore store "${entry.name}"`);
  } finally {
    mirror.store.close();
  }
}

function isUsable(path: string): boolean {
  if (!existsSync(path)) return false;
  const db = openDatabase(path);
  try {
    return (
      db.pragma("quick_check", { simple: true }) === "ok" &&
      db.pragma("table_info(memtend_meta)", { simple: true }) !== undefined
    );
  } catch (error) {
    if (/^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error))) return false;
    throw error;
  } finally {
    db.close();
  }
}

function putMirrorBack(config: Config, entry: StoreConfig, folder: string): void {
  const path = mirrorPath(config, entry);
  const partial = join(stateFolder(config, "mirrors"), `${entry.name}.partial`);
  copyFileSync(join(folder, `${entry.name}.db`), partial);
  chmodSync(partial, 0o600);
  const db = openDatabase(partial);
  db.exec("PRAGMA journal_mode = WAL; REPLACE INTO memtend_meta VALUES ('epoch', lower(hex(randomblob(8))))");
  db.close();
  for (const sidecar of ["-wal", "-shm", "-journal"]) rmSync(path + sidecar, { force: true });
  renameSync(partial, path);
}
