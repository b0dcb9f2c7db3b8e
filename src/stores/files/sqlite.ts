import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";

/** A connection that may write would fold these into the file. */
export function hasJournal(path: string): boolean {
  return existsSync(`${path}-wal`) || existsSync(`${path}-journal`);
}

/** Only a connection that may write removes the `-wal` and `-shm` that it had to create in order to read. */
export function canTidyUp(path: string): boolean {
  try {
    for (const each of [path, dirname(path)]) accessSync(each, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
