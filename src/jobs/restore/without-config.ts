import { backupsAt } from "../../backups/find.js";
import { usageError } from "../../base/errors.js";
import { loadConfig, type Where } from "../../config/load.js";
import { findConfig } from "../../config/places.js";
import type { Config, StoreConfig } from "../../config/schema.js";

/**
 * The config for a command that was given a folder of backups. On a machine that has none, it names the stores of the
 * newest backup there, each at the path that it had.
 */
export function configForBackup(where: Where, which: string | undefined): Config {
  const bare = which !== undefined && where.db === undefined && !findConfig(where.config);
  const backups = bare ? (backupsAt(which)?.matching ?? []) : [];
  const manifest = (backups.find((backup) => !backup.manifest.label) ?? backups[0])?.manifest;
  if (!manifest) return loadConfig(where);

  const recorded = Object.entries(manifest.stores);
  const stores = recorded
    .filter(([, { kind }]) => kind !== "command")
    .map(([name, { kind, path }]) => ({ name, kind, path, wal: true }) as StoreConfig);
  const snapshots = recorded.filter(([, { kind }]) => kind === "command").map(([name]) => ({ name, snapshot: "" }));
  const db = stores.find(({ path }) => path !== undefined)?.path;
  if (db === undefined) {
    throw usageError(
      "there is no config file, and no store in the backup had a path.",
      `Start from its memtend.ini, and name that with --config.`,
    );
  }
  return { ...loadConfig({ db }), stores, snapshots };
}
