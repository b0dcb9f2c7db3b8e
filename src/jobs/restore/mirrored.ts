import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { backupName } from "../../backups/catalog.js";
import { messageOf } from "../../base/errors.js";
import { stamp } from "../../base/time.js";
import { withPredecessors } from "../../facts/chain.js";
import { Trash } from "../../facts/trash.js";
import { stateFolder } from "../../state/state.js";
import { withAdapter } from "../../stores/kinds.js";
import { requireRestorable, restoreMirrored } from "../../stores/mirror/restore.js";
import { openStore, withStore } from "../../stores/open.js";
import type { Store } from "../../stores/sqlite/store.js";
import { attachSource, findDifferences, restoreSql, summariseDifferences } from "./differences.js";
import { has, leaveOut } from "./keep-out.js";
import { cleanOwnFiles, copyOwnFiles } from "./own-files.js";
import { everyFact, type Outcome, type Restoration, type Staged, type Task } from "./plan.js";
import { savePresent } from "./save.js";
import { Schemas } from "./schema.js";
import { stage } from "./stage.js";

/** Plans the restore of a store of another kind. Its mirror stands for it in the plan; its adapter does the work. */
export async function prepareMirrored(task: Task): Promise<Restoration> {
  await requireRestorable(task.config, task.entry);
  const notes: string[] = [];
  const present = await openStore(task.config, task.entry, { dryRun: true }).catch((error) => {
    notes.push(`As it stands: ${messageOf(error)}`);
    return undefined;
  });
  try {
    const staged = await stage(task, present);
    copyOwnFiles(task);
    await cleanOwnFiles(task, staged, staged.erased);
    const apply = () => restoreFiles(task, staged, present !== undefined);
    if (!present) return { plan: { found: "damaged", back: everyFact(staged.store), notes }, staged, apply };
    attachSource(present, staged.store);
    findDifferences(present, new Schemas(present.db));
    return { plan: { found: "sound", ...summariseDifferences(present) }, staged, apply };
  } finally {
    present?.close();
  }
}

async function restoreFiles(task: Task, staged: Staged, readable: boolean): Promise<Outcome> {
  const { config, entry, act, log } = task;
  const saved = await save(task, !readable).catch((error) => {
    if (readable) throw error;
    return copyAside(task);
  });
  // The mirror may have to be replaced by this copy.
  staged.store.close();
  const batch = `restore ${stamp()}`;
  const leaving = (store: Store, ids: string[]) => {
    const trash = new Trash(store);
    const written = new Set(ids);
    for (const id of ids.flatMap((each) => withPredecessors(store, each))) {
      if (written.delete(id)) trash.moveFact(id, "restore", batch);
    }
  };
  await restoreMirrored(config, entry, task.scratch, { act, log, leaving });
  await withStore(config, entry, { doing: "restore", log }, (store) =>
    store.write(act, () => {
      leaveOut(
        store,
        staged.forgotten.filter((id) => has(store, id)),
      );
      new Trash(store).discard(store.column<number>(restoreSql(store, "back_in_store")));
    }),
  );
  return { saved };
}

async function save({ config, entry, log }: Task, offline: boolean): Promise<string | undefined> {
  const store = await openStore(config, entry, { offline, log });
  try {
    return await savePresent(store);
  } finally {
    store.close();
  }
}

/** Keeps the files of a store that is too damaged to be backed up. */
async function copyAside({ config, entry }: Task): Promise<string | undefined> {
  const files = (await withAdapter(config, entry, (adapter) => adapter.files())).filter((file) => existsSync(file));
  if (files.length === 0) return undefined;
  const folder = stateFolder(config, "damaged", `${entry.name}-${backupName(Date.now())}`);
  for (const file of files) cpSync(file, join(folder, file), { dereference: true });
  return folder;
}
