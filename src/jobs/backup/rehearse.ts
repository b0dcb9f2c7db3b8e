import { join } from "node:path";
import { isOwn, listBackups } from "../../backups/catalog.js";
import { restoreFolder } from "../../backups/folder.js";
import { lastOutcome, noteOutcome } from "../../backups/health.js";
import type { Backup } from "../../backups/manifest.js";
import { checkFacts, withCopy } from "../../backups/sqlite.js";
import { checksumFaults, damageTest, noteVerdicts } from "../../backups/verify.js";
import { MemtendError } from "../../base/errors.js";
import { DAY, HOUR, parseStamp, stamp } from "../../base/time.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { counted, span } from "../../text/figures.js";
import type { Run } from "../job.js";

/** Short of seven days, so that a timer which fires a little early doesn't wait for an eighth. */
const WEEK = 6.5 * DAY;

/** The first rehearsal is on the second night; one that failed is repeated with every backup. */
export function rehearsalIsDue(config: Config): boolean {
  const last = lastOutcome(config, "rehearsal");
  if (last) return !last.ok || last.at > stamp() || Date.now() - parseStamp(last.at) > WEEK;
  return listBackups(config).some(
    ({ manifest }) => !manifest.label && Date.now() - parseStamp(manifest.created_at) > 20 * HOUR,
  );
}

/** Restores a backup into a scratch folder and queries it, then checks the checksums of all the older ones. */
export async function rehearse(run: Run, backup: Backup): Promise<boolean> {
  const began = performance.now();
  let ok = true;
  let live = 0;
  for (const entry of run.stores.filter(({ name }) => Object.hasOwn(backup.manifest.stores, name))) {
    try {
      live += await restoreAndQuery(run.config, entry, backup);
    } catch (error) {
      ok = false;
      run.fail(error, `rehearse the restore of store "${entry.name}"`);
    }
  }
  noteOutcome(run.config, "rehearsal", { at: stamp(), backup: backup.name, ok });
  const older = recheckOlder(run, backup);
  if (ok) {
    const figures = `${counted(live, "live fact")}, and ${counted(older, "older backup")} intact`;
    run.log("info", `rehearsed a restore of ${backup.name}: ${figures}, in ${span(performance.now() - began)}`);
  }
  return ok;
}

async function restoreAndQuery(config: Config, entry: StoreConfig, backup: Backup): Promise<number> {
  const { withWorkspace } = await import("../restore/workspace.js");
  const { prepare } = await import("../restore/prepare.js");
  return withWorkspace(restoreFolder(config), async (workspace) => {
    const { task, plan, apply } = await prepare(
      config,
      entry,
      { backup: backup.name, to: workspace.folder },
      workspace,
    );
    await apply();
    const file = join(entry.kind === "sqlite" ? workspace.folder : task.scratch, `${entry.name}.db`);
    const rows = checkFacts(file).counts.get("memory");
    if (rows !== plan.back.count) throw new Error(`it has ${rows} facts, not ${plan.back.count}`);
    return withCopy(file, (copy) => copy.prepare<[], number>("SELECT count(*) FROM live_memory").pluck().get() ?? 0);
  });
}

/** Returns how many are intact. */
function recheckOlder(run: Run, newest: Backup): number {
  const { config } = run;
  const wasDamaged = damageTest(config);
  const verdicts = [];
  for (const backup of listBackups(config).filter((each) => each.name !== newest.name && isOwn(config, each))) {
    const faults = checksumFaults(backup);
    verdicts.push({ name: backup.name, faults });
    if (faults.length === 0 || wasDamaged(backup)) continue;
    const error = new MemtendError(
      `the backup ${backup.name} is damaged: ${faults.join("; ")}.`,
      "Check the disk, then run: memtend verify",
    );
    run.fail(error, "verify");
  }
  noteVerdicts(config, verdicts);
  return verdicts.filter(({ faults }) => faults.length === 0).length;
}
