import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { sha256 } from "../base/crypto.js";
import type { Config } from "../config/schema.js";
import { withLock } from "../state/lock.js";
import { entriesOf, REWRITTEN } from "./catalog.js";
import { flush } from "./seal.js";

/** Makes a private folder beside the backups, which is gone when the work ends. */
export type Scratch = () => string;

/**
 * Runs `work` as the only one to change or verify this installation's backups, after clearing up what a killed run
 * left. Adoption takes this lock too, so no store may be opened under it.
 */
export function withBackups<T>(config: Config, work: (scratch: Scratch) => Promise<T>): Promise<T> {
  const { dir } = config.backup;
  return withLock(config, "backups", async () => {
    // Another installation may be at work in the same folder, under a lock of its own.
    const prefix = `.partial-${sha256(config.state_dir).slice(0, 8)}-`;
    const scratch = () => {
      const created = mkdirSync(dir, { recursive: true, mode: 0o700 });
      if (created) flush(dirname(created));
      return mkdtempSync(join(dir, prefix));
    };
    const tidy = () => {
      for (const entry of entriesOf(dir)) {
        if (entry.startsWith(prefix)) rmSync(join(dir, entry), { recursive: true, force: true });
        else if (entry.endsWith(REWRITTEN)) settle(join(dir, entry.slice(0, -REWRITTEN.length)), scratch);
      }
    };
    tidy();
    try {
      return await work(scratch);
    } finally {
      tidy();
    }
  });
}

/** Where restores and rehearsals keep their copies, under the backup job's lock. */
export function restoreFolder(config: Config): string {
  return join(config.state_dir, "restore");
}

export function clearRestoreFolder(config: Config): void {
  rmSync(restoreFolder(config), { recursive: true, force: true });
}

/** Removes the copies that killed runs left, and finishes a rewrite that was cut short. Hold the backup job's lock. */
export function tidyBackups(config: Config): Promise<void> {
  clearRestoreFolder(config);
  return withBackups(config, async () => {});
}

function settle(folder: string, scratch: Scratch): void {
  if (existsSync(folder)) discard(folder, scratch);
  renameSync(folder + REWRITTEN, folder);
  flush(dirname(folder));
}

/** Gives a whole folder, whose files are sealed, its name. */
export function publish(partial: string, folder: string): void {
  const subfolders = new Set(filesUnder(partial).map(dirname));
  for (const subfolder of subfolders.add(".")) flush(join(partial, subfolder));
  renameSync(partial, folder);
  flush(dirname(folder));
}

/** A backup loses its name before it loses a file, so that what is listed is always whole. */
export function discard(folder: string, scratch: Scratch): void {
  const doomed = scratch();
  renameSync(folder, doomed);
  flush(dirname(folder));
  rmSync(doomed, { recursive: true });
}

/** Everything but folders, relative to `folder`. */
export function filesUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .sort();
}
