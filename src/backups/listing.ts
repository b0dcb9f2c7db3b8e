import type { Config } from "../config/schema.js";
import { listBackups } from "./catalog.js";
import { sizeOf } from "./manifest.js";
import { reasonsToKeep } from "./retention.js";
import { damageTest } from "./verify.js";

export interface ListedBackup {
  name: string;
  folder: string;
  created_at: string;
  label: string | null;
  bytes: number;
  /** The number of facts in each store; null for the output of a `snapshot` command. */
  stores: Record<string, number | null>;
  /** The stores that could not be copied. */
  missing: string[];
  /** The stores whose rows had dropped suddenly, and the drop had not been accepted. */
  after_drop: string[];
  /** Why retention keeps it; with no reason, the next backup removes it. */
  kept: string[];
  /** It failed when it was last verified. */
  damaged: boolean;
}

/** The backups, newest first; with `store`, those that hold it. */
export function describeBackups(config: Config, store?: string): ListedBackup[] {
  const backups = listBackups(config);
  const reasons = reasonsToKeep(config, backups);
  const isDamaged = damageTest(config);
  return backups
    .filter(({ manifest }) => store === undefined || Object.hasOwn(manifest.stores, store))
    .map((backup) => {
      const { name, folder, manifest } = backup;
      const stores = Object.entries(manifest.stores);
      return {
        name,
        folder,
        created_at: manifest.created_at,
        label: manifest.label ?? null,
        bytes: sizeOf(manifest),
        stores: Object.fromEntries(stores.map(([name, { kind, rows }]) => [name, kind === "command" ? null : rows])),
        missing: Object.keys(manifest.missing),
        after_drop: stores.filter(([, { drops }]) => drops?.length).map(([name]) => name),
        kept: reasons.get(name) ?? [],
        damaged: isDamaged(backup),
      };
    });
}
