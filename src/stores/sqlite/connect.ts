import { statSync } from "node:fs";
import { type Database, openDatabase } from "../../base/database.js";
import { codeOf, explain, MemtendError, usageError } from "../../base/errors.js";
import { whereToSet } from "../../config/load.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { Store } from "./store.js";

export function storePath(config: Config, entry: StoreConfig): string {
  if (entry.path !== undefined) return entry.path;
  throw usageError(`store "${entry.name}" has no path.`, `Set ${whereToSet(config, entry, "path")}.`);
}

/** Opens a store's file as it is: nothing is created, adopted or repaired. */
export function connect(config: Config, entry: StoreConfig, dryRun = false, path = storePath(config, entry)): Store {
  let db: Database | undefined;
  try {
    db = openDatabase(path, { fileMustExist: true, timeout: Math.min(config.prune.lock_timeout, 2 ** 31 - 1) });
    db.exec("PRAGMA secure_delete = ON; PRAGMA synchronous = FULL");
    const store = new Store(db, config, entry, dryRun);
    // memtend mends chains itself. The table's own cascade would delete history, so it is on only for other tables' sake.
    db.pragma(`foreign_keys = ${store.referringTables().length > 0}`);
    return store;
  } catch (error) {
    db?.close();
    const found = lookAt(path);
    if (found === "folder") {
      throw new MemtendError(
        `cannot open store "${entry.name}": ${path} is a folder, not a SQLite file.`,
        `Correct ${whereToSet(config, entry, "path")}. To find your stores and their config: memtend discover`,
      );
    }
    if (found === "nothing") {
      throw new MemtendError(
        `cannot open store "${entry.name}": ${path} does not exist.`,
        `Correct ${whereToSet(config, entry, "path")}, bring it back with memtend restore, or create it: memtend init`,
      );
    }
    throw explain(error, `open store "${entry.name}" at ${path}`);
  }
}

/** Undefined for a file, and for a path in a folder that this user may not enter. */
function lookAt(path: string): "nothing" | "folder" | undefined {
  try {
    return statSync(path).isDirectory() ? "folder" : undefined;
  } catch (error) {
    return /^ENO(ENT|TDIR)$/.test(codeOf(error)) ? "nothing" : undefined;
  }
}
