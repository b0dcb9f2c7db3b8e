import {
  chmodSync,
  chownSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { backupName } from "../../backups/catalog.js";
import type { Access } from "../../backups/manifest.js";
import { flush } from "../../backups/seal.js";
import { accessOf } from "../../backups/take.js";
import { MemtendError } from "../../base/errors.js";
import { storePath } from "../../stores/sqlite/connect.js";
import { recordCount } from "../../stores/sqlite/reconcile.js";
import type { Store } from "../../stores/sqlite/store.js";
import { holdersOf } from "./holders.js";
import type { Outcome, Task } from "./plan.js";

const SIDECARS = ["-wal", "-shm", "-journal"];

/** Where a store's file lies or would lie, past any links. */
function realPlace(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  if (lstatSync(path, { throwIfNoEntry: false })) return realPlace(resolve(dirname(path), readlinkSync(path)));
  return join(realPlace(dirname(path)), basename(path));
}

/** Where what was in a store's place is kept, when it can't be made into a backup. */
export function damagedName(path: string): string {
  return `${realPlace(path)}.damaged-${backupName(Date.now())}`;
}

/**
 * Refuses while a process could mix the old file with the new one's WAL. One that has both a deleted file and its WAL
 * open can't, but it writes into the void: those are returned.
 */
export function requireUnused({ config, entry }: Task): string[] {
  const path = realPlace(storePath(config, entry));
  const stranded = existsSync(path) ? [] : holdersOf(`${path}-wal`);
  const holders = holdersOf(path).filter((pid) => !stranded.includes(pid));
  if (holders.length === 0) return stranded;
  throw new MemtendError(
    `cannot restore store "${entry.name}": ${path} is ${existsSync(path) ? "damaged" : "deleted"}, and process ${holders.join(", ")} still has it open.`,
    "Nothing was changed. Stop the agent, run the command again, then start the agent.",
  );
}

/** Ends the work on a staged copy that is to become a store as it is. */
export function finish(staged: Store, wal: boolean): void {
  staged.renewEpoch();
  recordCount(staged);
  staged.db.pragma(`journal_mode = ${wal ? "WAL" : "DELETE"}`);
  staged.close();
}

/** Puts a finished copy in the place of a store that is missing or damaged. Whatever is there is kept beside it. */
export function replaceFile(task: Task, copy: string): Outcome {
  const path = realPlace(storePath(task.config, task.entry));
  const arriving = `${path}.restoring`;
  const aside = damagedName(path);
  mkdirSync(dirname(path), { recursive: true });
  try {
    rmSync(arriving, { force: true });
    copyFileSync(copy, arriving, constants.COPYFILE_FICLONE);
    giveAccess(arriving, accessOf(path) ?? recordedAccess(task));
    flush(arriving);

    const stranded = requireUnused(task);
    // The file goes first: without its WAL it could pass for a sound store, and an old WAL would corrupt the new one.
    const moved = ["", ...SIDECARS].filter((suffix) => statSync(path + suffix, { throwIfNoEntry: false }));
    for (const suffix of moved) {
      if (suffix === "-shm" || statSync(path + suffix).size === 0) rmSync(path + suffix);
      else renameSync(path + suffix, aside + suffix);
    }
    flush(dirname(path));
    renameSync(arriving, path);
    flush(dirname(path));
    return {
      saved: moved.map((suffix) => aside + suffix).find((file) => existsSync(file)),
      attention:
        stranded.length > 0
          ? `Process ${stranded.join(", ")} still uses the deleted file, so what it writes is lost. Restart it.`
          : undefined,
    };
  } finally {
    rmSync(arriving, { force: true });
  }
}

/** On another machine the recorded ids may be a stranger's, so they count only if that user runs this installation. */
function recordedAccess({ config, backup, name }: Task): Access | undefined {
  const access = backup.manifest.stores[name]?.access;
  if (!access || accessOf(config.state_dir)?.uid === access.uid) return access;
  return { uid: -1, gid: -1, mode: access.mode & 0o700 };
}

function giveAccess(file: string, access: Access | undefined): void {
  if (!access) return;
  try {
    chownSync(file, access.uid, access.gid);
    chmodSync(file, access.mode);
  } catch {
    // Its group is not the one that the mode was meant for.
    chmodSync(file, access.mode & 0o707);
  }
}
