import { dirname } from "node:path";
import { readCatalog } from "../../backups/catalog.js";
import { findBackups } from "../../backups/find.js";
import { withBackups } from "../../backups/folder.js";
import { backupFaults, noteVerdicts } from "../../backups/verify.js";
import { MemtendError } from "../../base/errors.js";
import type { Config } from "../../config/schema.js";

export interface Verdict {
  name: string;
  folder: string;
  ok: boolean;
  faults: string[];
}

/** Checks the backups that `which` names, or all: every checksum, then each store's structure and number of facts. */
export function verifyBackups(config: Config, which?: string): Promise<Verdict[]> {
  return withBackups(config, async () => {
    const { backups, unreadable } =
      which === undefined
        ? readCatalog(config.backup.dir)
        : { backups: findBackups(config, which).matching, unreadable: [] };
    const verdicts = unreadable.map(({ name, folder, cause }) => ({ name, folder, ok: false, faults: [cause] }));
    for (const backup of backups) {
      const faults = await backupFaults(backup);
      verdicts.push({ name: backup.name, folder: backup.folder, ok: faults.length === 0, faults });
    }
    if (verdicts.length === 0) {
      throw new MemtendError(`there is no backup to verify in ${config.backup.dir}.`, "Take one: memtend backup");
    }
    noteVerdicts(
      config,
      verdicts.filter(({ folder }) => dirname(folder) === config.backup.dir),
    );
    return verdicts;
  });
}
