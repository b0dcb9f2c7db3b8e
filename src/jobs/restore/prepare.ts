import { mkdtempSync } from "node:fs";
import { dirname, join } from "node:path";
import { checksumFaults, noteVerdicts } from "../../backups/verify.js";
import { explain, MemtendError } from "../../base/errors.js";
import { silent } from "../../base/log.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { person } from "../../stores/sqlite/store.js";
import { prepareChain } from "./chain.js";
import { type Choice, chooseBackup } from "./choose.js";
import { prepareElsewhere } from "./elsewhere.js";
import { prepareMirrored } from "./mirrored.js";
import { none, type Outcome, type Restoration, type RestoreOptions, type RestorePlan, type Task } from "./plan.js";
import { prepareSqlite } from "./sqlite.js";
import type { Workspace } from "./workspace.js";

export interface Prepared {
  task: Task;
  plan: RestorePlan;
  apply(): Promise<Outcome>;
}

/** Chooses and verifies a store's backup, and plans its restore. Nothing changes outside the workspace. */
export async function prepare(
  config: Config,
  entry: StoreConfig,
  options: RestoreOptions,
  workspace: Workspace,
): Promise<Prepared> {
  const doing = `restore store "${entry.name}"`;
  const explained = (error: unknown) => Promise.reject(explain(error, doing));
  const plan = async (): Promise<Prepared> => {
    const { notes, ...choice } = chooseBackup(config, entry, options.backup, options.fact);
    requireWhole(config, choice, options);
    const task: Task = {
      config,
      entry,
      ...choice,
      scratch: mkdtempSync(join(workspace.folder, "store-")),
      open: workspace.open,
      exact: options.exact ?? false,
      act: { actor: options.actor ?? person(), action: "restore" },
      log: options.log ?? silent,
    };
    const { plan, staged, apply } = await way(task, options);
    return {
      task,
      plan: {
        store: entry.name,
        backup: choice.backup.name,
        created_at: choice.backup.manifest.created_at,
        target: entry.path,
        going: none(),
        reverted: none(),
        kept_out: { forgotten: staged?.forgotten.length ?? 0, erased: staged?.erased.length ?? 0 },
        tables: [],
        pause_ms: 0,
        ...plan,
        notes: [...notes, ...(plan.notes ?? [])],
      },
      apply: () => apply().catch(explained),
    };
  };
  return plan().catch(explained);
}

function way(task: Task, { to, fact }: RestoreOptions): Promise<Restoration> {
  if (to !== undefined) return prepareElsewhere(task, to);
  if (fact !== undefined) return prepareChain(task, fact);
  return task.entry.kind === "sqlite" ? prepareSqlite(task) : prepareMirrored(task);
}

/** The structure was checked when the backup was written, and equal checksums prove these to be the same bytes. */
function requireWhole(config: Config, { backup, name }: Omit<Choice, "notes">, options: RestoreOptions): void {
  const faults = checksumFaults(backup, backup.manifest.stores[name]?.files);
  if (faults.length === 0) return;
  if (!options.dryRun && dirname(backup.folder) === config.backup.dir)
    noteVerdicts(config, [{ name: backup.name, faults }]);
  throw new MemtendError(
    `cannot restore from ${backup.name}: ${faults.join("; ")}.`,
    "Nothing was changed. Choose another backup: memtend backups",
  );
}
