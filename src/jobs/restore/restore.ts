import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { noteRestored } from "../../backups/drops.js";
import { clearRestoreFolder, restoreFolder } from "../../backups/folder.js";
import { inherit } from "../../backups/inherit.js";
import { explain, usageError } from "../../base/errors.js";
import { chooseStores } from "../../config/load.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { isWritable } from "../../config/sections/store.js";
import { clearForgotten } from "../../state/forgotten.js";
import { withLock } from "../../state/lock.js";
import { addNotice } from "../../state/notices.js";
import { withState } from "../../state/state.js";
import { withStore } from "../../stores/open.js";
import { counted } from "../../text/figures.js";
import { snapshotName } from "../backup/command-source.js";
import { forgottenSince, has } from "./keep-out.js";
import type { Outcome, RestoreOptions, RestorePlan } from "./plan.js";
import { type Prepared, prepare } from "./prepare.js";
import { withWorkspace } from "./workspace.js";

export type Restored = RestorePlan & Outcome & { done: boolean };

/** Plans a restore of each chosen store, asks once, and then carries them out in turn. */
export async function restore(config: Config, options: RestoreOptions = {}): Promise<Restored[]> {
  const entries = chooseEntries(config, options);
  const to = options.to === undefined ? undefined : resolve(options.to);
  const work = (parent: string) =>
    withWorkspace(parent, async (workspace) => {
      const prepared: Prepared[] = [];
      for (const entry of entries) prepared.push(await prepare(config, entry, { ...options, to }, workspace));
      const plans = prepared.map(({ plan }) => plan);
      const agreed = !options.dryRun && ((await options.consent?.(plans)) ?? true);
      if (!agreed) return plans.map((plan) => ({ ...plan, done: false }));
      const results: Restored[] = [];
      for (const each of prepared) {
        const outcome = await (to === undefined ? carryOut(each, options) : each.apply());
        results.push({ ...each.plan, ...outcome, done: true });
      }
      return results;
    }).catch((error) => Promise.reject(explain(error, `restore by way of ${parent}`)));
  if (options.dryRun) return work(tmpdir());
  if (to !== undefined) return work(to);
  // The backup job's lock: no backup of a half-restored store, and no erase between the plan and its end.
  return withLock(config, "backup", () => {
    clearRestoreFolder(config);
    return work(restoreFolder(config));
  });
}

/** The stores that `all` passes over, because memtend only reads them. */
export function leftOutOfRestore(config: Config, { all, to }: RestoreOptions): string[] {
  return all && to === undefined ? config.stores.filter((entry) => !isWritable(entry)).map(({ name }) => name) : [];
}

function chooseEntries(config: Config, { store, all, to, fact }: RestoreOptions): StoreConfig[] {
  if (fact !== undefined && (all || to !== undefined)) {
    throw usageError("--fact brings one chain back into one store.", "Leave out --all and --to.");
  }
  if (all && store !== undefined) throw usageError("--all and --store contradict each other.", "Give one of the two.");
  const outputs = config.snapshots.map(
    ({ name }) => ({ name: snapshotName(config, name), kind: "sqlite", wal: false }) as StoreConfig,
  );
  const output = outputs.find(({ name }) => name === store);
  if (to === undefined && (output || config.stores.length === 0)) {
    throw usageError(
      "memtend can't put back what a `snapshot` command saved.",
      "Get its files, and give them to the program that made them: memtend restore --to DIR",
    );
  }
  const entries = output
    ? [output]
    : [...chooseStores(config, store), ...(to !== undefined && store === undefined ? outputs : [])];
  const left = leftOutOfRestore(config, { all, to });
  // With nothing else to restore, the first store's refusal says why.
  if (all && left.length < entries.length) return entries.filter(({ name }) => !left.includes(name));
  if (entries.length === 1 || all) return entries;
  throw usageError(
    `there are ${entries.length} stores: ${entries.map(({ name }) => name).join(", ")}.`,
    `Name one with --store${fact === undefined ? ", or restore them all with --all" : ""}.`,
  );
}

async function carryOut({ task, plan, apply }: Prepared, { fact }: RestoreOptions): Promise<Outcome> {
  const { config, entry } = task;
  inherit(config, task.atHand);
  const what = `${fact === undefined ? "Store" : "A chain of store"} "${entry.name}"`;
  const begun = `${what} was being restored from the backup ${plan.backup}, and that did not end. Run it again.`;
  withState(config, (state) => addNotice(state, "warning", begun));
  const withdraw = () => withState(config, (state) => state.prepare("DELETE FROM notice WHERE text = ?").run(begun));

  const outcome = await apply().catch((error) => {
    withdraw();
    throw error;
  });
  const forgotten = task.exact ? forgottenSince(task) : [];
  await withStore(config, entry, { doing: "read the restored", offline: true, log: task.log }, (store) => {
    withState(config, (state) =>
      clearForgotten(
        state,
        entry.name,
        forgotten.filter((id) => has(store, id)),
      ),
    );
    if (fact !== undefined) return;
    const rows = store.value<number>("SELECT count(*) FROM memory") ?? 0;
    noteRestored(config, entry.name, { backup: plan.backup, rows, log_head: store.logHead() });
  });
  const report =
    `${what} was restored from the backup ${plan.backup} by ${task.act.actor}: ` +
    `${counted(plan.back.count, "fact")} came back, and ${plan.going.count} written since went to the trash.`;
  withState(config, (state) => addNotice(state, "warning", report));
  withdraw();
  return outcome;
}
