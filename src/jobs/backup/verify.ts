import { dirname } from "node:path";
import { type Catalog, readCatalog } from "../../backups/catalog.js";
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
export async function verifyBackups(config: Config, which?: string): Promise<Verdict[]> {
  const find = () =>
    which === undefined
      ? readCatalog(config.backup.dir)
      : { backups: findBackups(config, which).matching, unreadable: [] };
  // A copy elsewhere needs no lock, and so no state.
  const { backups } = find();
  if (backups.length > 0 && backups.every(({ folder }) => dirname(folder) !== config.backup.dir))
    return verdictsOn(find());
  return withBackups(config, async () => {
    const verdicts = verdictsOn(find());
    if (verdicts.length === 0) {
      throw new MemtendError(`there is no backup to verify in ${config.backup.dir}.`, "Take one: memtend backup");
    }
    noteVerdicts(config, verdicts);
    return verdicts;
  });
}

function verdictsOn({ backups, unreadable }: Catalog): Verdict[] {
  const verdicts = unreadable.map(({ name, folder, cause }) => ({ name, folder, ok: false, faults: [cause] }));
  for (const backup of backups) {
    const faults = backupFaults(backup);
    verdicts.push({ name: backup.name, folder: backup.folder, ok: faults.length === 0, faults });
  }
  return verdicts;
}
