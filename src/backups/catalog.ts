import { readdirSync } from "node:fs";
import { join } from "node:path";
import { codeOf, explain, messageOf } from "../base/errors.js";
import type { Config } from "../config/schema.js";
import { type Backup, readManifest } from "./manifest.js";

/** While a rewritten backup takes the old one's place, it lies beside it under this suffix, and stands for it. */
export const REWRITTEN = ".rewritten";

const NAME = /^\d{4}-\d\d-\d\dT\d{6}\.\d{3}Z(-[\w-]+)?$/;

export function backupName(time: number, label?: string): string {
  return `${new Date(time).toISOString().replaceAll(":", "")}${label ? `-${label}` : ""}`;
}

export interface Catalog {
  /** Newest first. */
  backups: Backup[];
  /** Folders that are named like a backup, but whose manifest can't be read. */
  unreadable: { name: string; folder: string; cause: string }[];
}

export function entriesOf(dir: string): string[] {
  try {
    return readdirSync(dir);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return [];
    throw explain(error, `read the backups in ${dir}`);
  }
}

export function readCatalog(dir: string): Catalog {
  const entries = new Set(entriesOf(dir));
  const catalog: Catalog = { backups: [], unreadable: [] };
  for (const entry of entries) {
    const name = entry.endsWith(REWRITTEN) ? entry.slice(0, -REWRITTEN.length) : entry;
    if (!NAME.test(name) || entries.has(entry + REWRITTEN)) continue;
    const folder = join(dir, entry);
    try {
      const manifest = readManifest(folder);
      if (manifest.name === name) catalog.backups.push({ name, folder, manifest });
      else if (!entries.has(manifest.name)) catalog.unreadable.push({ name, folder, cause: "it has been renamed" });
    } catch (error) {
      catalog.unreadable.push({ name, folder, cause: messageOf(error) });
    }
  }
  catalog.backups.sort((a, b) => b.manifest.sequence - a.manifest.sequence || (a.name < b.name ? 1 : -1));
  return catalog;
}

/** Every backup in the folder, newest first. */
export function listBackups(config: Config): Backup[] {
  return readCatalog(config.backup.dir).backups;
}

export function isOwn(config: Config, backup: Backup): boolean {
  return backup.manifest.state_dir === config.state_dir;
}

/**
 * The backups that hold a store, newest first. Another installation's count only if they are older than all of this
 * one's, as after a move to a new machine: one that still writes here has a store of its own by that name.
 */
export function backupsOf(config: Config, store: string, all = listBackups(config)): Backup[] {
  const holding = all.filter(({ manifest }) => Object.hasOwn(manifest.stores, store));
  const oldestOwn = holding.findLastIndex((backup) => isOwn(config, backup) && !backup.manifest.label);
  return holding.filter((backup, index) => isOwn(config, backup) || index > oldestOwn);
}

/** The SQLite file that has a store's facts; none for a store that is only a `snapshot` command. */
export function factsFile({ folder, manifest }: Backup, store: string): string | undefined {
  return manifest.stores[store]?.files[0]?.name === `${store}.db` ? join(folder, `${store}.db`) : undefined;
}
