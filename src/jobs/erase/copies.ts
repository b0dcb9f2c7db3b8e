import { backupsOf, factsFile } from "../../backups/catalog.js";
import type { Backup } from "../../backups/manifest.js";
import { withCopy } from "../../backups/sqlite.js";
import { codeOf } from "../../base/errors.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { Store } from "../../stores/sqlite/store.js";

/** Reads a backup's copy of a store. Undefined if it has none that can be read; the search of its bytes then tells. */
export function inCopy<T>(config: Config, entry: StoreConfig, backup: Backup, work: (copy: Store) => T): T | undefined {
  const file = factsFile(backup, entry.name);
  try {
    return file === undefined ? undefined : withCopy(file, (db) => work(new Store(db, config, entry, true)));
  } catch (error) {
    if (/^SQLITE_(CORRUPT|NOTADB|CANTOPEN|ERROR)/.test(codeOf(error))) return undefined;
    throw error;
  }
}

/** Each backup, newest first, with those of the stores that it holds. */
export function backupsWith<T extends { entry: StoreConfig }>(config: Config, stores: T[], all: Backup[]) {
  const holding = stores.map((store) => ({ store, backups: new Set(backupsOf(config, store.entry.name, all)) }));
  return all
    .map((backup) => ({ backup, held: holding.filter(({ backups }) => backups.has(backup)).map(({ store }) => store) }))
    .filter(({ held }) => held.length > 0);
}
