import { codeOf } from "../base/errors.js";
import type { Config } from "../config/schema.js";
import { backupsOf, factsFile } from "./catalog.js";
import { withCopy } from "./sqlite.js";
import { damageTest } from "./verify.js";

export interface EarlierFact {
  subject: unknown;
  fact: unknown;
  source: unknown;
  /** The name of the backup that has it. */
  backup: string;
}

/** Each fact's text in the newest backup that has it, among those taken before the log's row `seq` was written. */
export function earlierFacts(
  config: Config,
  store: string,
  wanted: { id: string; seq: number }[],
): Map<string, EarlierFact> {
  const found = new Map<string, EarlierFact>();
  if (wanted.length === 0) return found;
  const isDamaged = damageTest(config);
  for (const backup of backupsOf(config, store)) {
    const head = backup.manifest.stores[store]?.log_head ?? 0;
    const sought = wanted.filter(({ id, seq }) => head < seq && !found.has(id));
    const file = factsFile(backup, store);
    if (!file || sought.length === 0 || isDamaged(backup)) continue;
    try {
      withCopy(file, (copy) => {
        const select = copy.prepare<[string], Omit<EarlierFact, "backup">>(
          "SELECT subject, fact, source FROM memory WHERE id = ?",
        );
        for (const { id } of sought) {
          const row = select.get(id);
          if (row) found.set(id, { ...row, backup: backup.name });
        }
      });
    } catch (error) {
      // An older backup may have it. Damage is for `verify` and the rehearsal to report.
      if (!codeOf(error).startsWith("SQLITE_")) throw error;
    }
  }
  return found;
}
