import { readFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf } from "../base/errors.js";
import type { Config } from "../config/schema.js";
import { getSetting, readState, setSetting, withState } from "../state/state.js";
import { counted } from "../text/figures.js";
import { factsFile } from "./catalog.js";
import { type BackedUpFile, type Backup, filesOf, MANIFEST, manifestText } from "./manifest.js";
import { describeFile } from "./seal.js";
import { checkFacts } from "./sqlite.js";

const DAMAGED = "damaged backups";

/** What is wrong with a backup's bytes; nothing if every checksum holds. */
export function checksumFaults({ folder, manifest }: Backup, files = filesOf(manifest)): string[] {
  const faults = manifest.damaged ? ["it was already damaged when an erase rewrote it"] : [];
  if (readFileSync(join(folder, MANIFEST), "utf8") !== manifestText(manifest)) {
    faults.push(`${MANIFEST} does not match its SHA-256`);
  }
  for (const file of files) faults.push(...fileFaults(folder, file));
  return faults;
}

function fileFaults(folder: string, file: BackedUpFile): string[] {
  try {
    const found = describeFile(folder, file.name);
    return found.sha256 === file.sha256 ? [] : [`${file.name} does not match its SHA-256`];
  } catch (error) {
    // Lacking the rights says nothing about the backup.
    if (codeOf(error) === "EACCES") throw error;
    return [codeOf(error) === "ENOENT" ? `${file.name} is missing` : `${file.name}: ${messageOf(error)}`];
  }
}

/** What is wrong with a backup: its checksums, and then each store's structure and number of facts. */
export function backupFaults(backup: Backup): string[] {
  const faults = checksumFaults(backup);
  if (faults.length > 0) return faults;
  return Object.entries(backup.manifest.stores).flatMap(([name, { rows }]) => {
    const file = factsFile(backup, name);
    try {
      const found = file ? checkFacts(file).counts.get("memory") : rows;
      return found === rows ? [] : [`${name}.db lacks the ${counted(rows, "fact")} that the manifest lists`];
    } catch (error) {
      return [`${name}.db: ${messageOf(error)}`];
    }
  });
}

/** Tells which backups failed when they were last verified. */
export function damageTest(config: Config): (backup: Backup) => boolean {
  const names = readState(config, (state) => getSetting<string[]>(state, DAMAGED)) ?? [];
  return (backup) => backup.manifest.damaged === true || names.includes(backup.name);
}

export function noteVerdicts(config: Config, verdicts: { name: string; faults: string[] }[]): void {
  withState(config, (state) => {
    const names = new Set(getSetting<string[]>(state, DAMAGED));
    for (const { name, faults } of verdicts) {
      if (faults.length > 0) names.add(name);
      else names.delete(name);
    }
    setSetting(state, DAMAGED, names.size > 0 ? [...names] : undefined);
  });
}
