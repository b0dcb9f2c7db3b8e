import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Database, openDatabase } from "../base/database.js";
import { codeOf, Exit, MemtendError } from "../base/errors.js";
import type { Config } from "../config/schema.js";
import { stateFolder } from "./state.js";

/**
 * Runs `work` while no other process of this installation holds the lock `name`; it is not re-entrant.
 * The lock is SQLite's on an empty file, so the kernel frees it however the holder ends.
 */
export async function withLock<T>(config: Config, name: string, work: () => Promise<T>): Promise<T> {
  const lock = openLock(config, name);
  try {
    const deadline = performance.now() + Math.max(config.prune.time_limit, config.prune.lock_timeout);
    while (!take(lock)) {
      if (performance.now() > deadline) {
        throw new MemtendError(
          `another ${name} is still running.`,
          "Let it end, then run the command again.",
          Exit.busy,
        );
      }
      await sleep(50);
    }
    return await work();
  } finally {
    lock.close();
  }
}

export function isLocked(config: Config, name: string): boolean {
  const lock = openLock(config, name);
  try {
    return !take(lock);
  } finally {
    lock.close();
  }
}

function openLock(config: Config, name: string): Database {
  return openDatabase(join(stateFolder(config, "locks"), name), { timeout: 0 });
}

function take(lock: Database): boolean {
  try {
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
    return true;
  } catch (error) {
    if (codeOf(error).startsWith("SQLITE_BUSY")) return false;
    throw error;
  }
}
