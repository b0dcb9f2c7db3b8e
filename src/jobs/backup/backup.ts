import { backupName, listBackups } from "../../backups/catalog.js";
import { describeDrop } from "../../backups/drops.js";
import { clearRestoreFolder } from "../../backups/folder.js";
import { inheritOnce } from "../../backups/inherit.js";
import { type BackedUpStore, type Backup, sizeOf } from "../../backups/manifest.js";
import { applyRetention, surplus } from "../../backups/retention.js";
import { type BackupSource, NothingCopied, takeBackup } from "../../backups/take.js";
import { stamp } from "../../base/time.js";
import type { Config } from "../../config/schema.js";
import { addNotice } from "../../state/notices.js";
import { withState } from "../../state/state.js";
import { bytes, counted, span } from "../../text/figures.js";
import { type JobOptions, type JobResult, type Run, runJob } from "../job.js";
import { commandSource } from "./command-source.js";
import { copyOffsite } from "./offsite.js";
import { rehearsalIsDue, rehearse } from "./rehearse.js";
import { type OpenSource, openSource } from "./sources.js";

export interface BackupOptions extends JobOptions {
  /** Takes the stores as they are now for the good state, after a drop in rows. */
  acceptDrop?: boolean | undefined;
  /** Rehearses a restore now, whether or not the week is up. */
  rehearse?: boolean | undefined;
}

export interface BackupReport {
  /** The new backup; absent in a dry run. */
  name?: string;
  folder?: string;
  /** The number of facts in each store that was copied. */
  stores: Record<string, number>;
  missing: string[];
  /** The older backups that retention removed. */
  removed: string[];
  /** Whether the `after` command worked; absent if there is none. */
  offsite?: boolean;
  /** Whether the rehearsed restore worked; absent if none was due. */
  rehearsed?: boolean;
}

/** Writes a verified backup of every store, and only then thins the older ones and calls `after`. */
export function backup(config: Config, options: BackupOptions = {}): Promise<JobResult<BackupReport | undefined>> {
  const commands = config.snapshots
    .filter(({ name }) => options.store === undefined || name === options.store)
    .map(({ name, snapshot }) => commandSource(config, name, snapshot));
  // A section with only a `snapshot` command is no store to any other job.
  const commandOnly = commands.some(({ name }) => name === options.store);
  const scope = commandOnly ? { ...config, stores: [] } : config;
  return runJob("backup", scope, { ...options, ...(commandOnly && { store: undefined }) }, async (run) => {
    if (run.dryRun) return preview(run, commands);
    clearRestoreFolder(config);
    inheritOnce(config);
    const taken = await take(run, commands, options);
    if (!taken) return undefined;
    const report = reportOn(taken, await thin(run));
    if (config.backup.after) report.offsite = await copyOffsite(run, config.backup.after, taken);
    if (options.rehearse || rehearsalIsDue(config)) report.rehearsed = await rehearse(run, taken);
    return { name: taken.name, folder: taken.folder, ...report };
  });
}

async function take(run: Run, commands: BackupSource[], options: BackupOptions): Promise<Backup | undefined> {
  const began = performance.now();
  const sources: OpenSource[] = [];
  try {
    for (const entry of run.stores) sources.push(await openSource(run, entry, options.acceptDrop ?? false));
    const taken = await takeBackup(run.config, [...sources, ...commands], undefined, (error) =>
      run.fail(error, "back up"),
    );
    const took = span(performance.now() - began);
    run.log(
      "info",
      `backed up ${contents(taken)} to ${taken.folder}, ${bytes(sizeOf(taken.manifest))}, verified, in ${took}`,
    );
    reportDrops(run, taken);
    return taken;
  } catch (error) {
    if (!(error instanceof NothingCopied)) throw error;
    run.log("warning", "no backup was written; the older ones are untouched");
    return undefined;
  } finally {
    for (const source of sources) source.close?.();
  }
}

function contents({ manifest }: Backup): string {
  return Object.entries(manifest.stores)
    .map(([name, { kind, rows }]) => (kind === "command" ? name : `${name} (${counted(rows, "fact")})`))
    .join(", ");
}

function reportDrops(run: Run, { manifest }: Backup): void {
  for (const [store, { drops = [] }] of Object.entries(manifest.stores)) {
    for (const line of drops.map((drop) => describeDrop(store, drop))) {
      run.needsPerson(line);
      withState(run.config, (state) => addNotice(state, "warning", line));
    }
  }
}

async function thin(run: Run): Promise<string[]> {
  try {
    const removed = await applyRetention(run.config);
    if (removed.length > 0) run.log("info", `removed ${counted(removed.length, "old backup")}: ${removed.join(", ")}`);
    return removed;
  } catch (error) {
    run.fail(error, "remove old backups");
    return [];
  }
}

function reportOn({ manifest }: Backup, removed: string[]): BackupReport {
  const stores = Object.fromEntries(Object.entries(manifest.stores).map(([name, { rows }]) => [name, rows]));
  return { stores, missing: Object.keys(manifest.missing), removed };
}

async function preview(run: Run, commands: BackupSource[]): Promise<BackupReport> {
  const { config } = run;
  const counts = await run.eachStore((store): [string, BackedUpStore] => [
    store.name,
    { kind: store.entry.kind, files: [], rows: store.value<number>("SELECT count(*) FROM memory") ?? 0 },
  ]);
  for (const { name, kind } of commands) counts.push([name, { kind, files: [], rows: 0 }]);
  const stores = Object.fromEntries(counts);
  const name = backupName(Date.now());
  const failed = run.stores.filter((entry) => !Object.hasOwn(stores, entry.name));
  const next: Backup = {
    name,
    folder: config.backup.dir,
    manifest: {
      memtend_backup: 1,
      name,
      sequence: Number.MAX_SAFE_INTEGER,
      created_at: stamp(),
      state_dir: config.state_dir,
      state_id: "",
      stores,
      missing: Object.fromEntries(failed.map((entry) => [entry.name, ""])),
      files: [],
    },
  };
  if (counts.length === 0) return reportOn(next, []);
  const removed = surplus(config, [next, ...listBackups(config)]).map((backup) => backup.name);
  run.log("info", `would back up ${contents(next)} to ${config.backup.dir}`);
  if (removed.length > 0)
    run.log("info", `would remove ${counted(removed.length, "old backup")}: ${removed.join(", ")}`);
  return reportOn(next, removed);
}
