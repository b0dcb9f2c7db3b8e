import { chmodSync, constants, copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { factsFile } from "../../backups/catalog.js";
import { MAP_ALL } from "../../backups/sqlite.js";
import { silent } from "../../base/log.js";
import type { Config } from "../../config/schema.js";
import { screen } from "../../facts/screen.js";
import { installInto } from "../../stores/sqlite/adopt.js";
import { connect } from "../../stores/sqlite/connect.js";
import { formatVersion } from "../../stores/sqlite/objects.js";
import { missingColumnStatements, requireFacts } from "../../stores/sqlite/shape.js";
import type { Store } from "../../stores/sqlite/store.js";
import { tend } from "../../stores/sqlite/tend.js";
import { dropErased, dropForgotten } from "./keep-out.js";
import type { Staged, Task } from "./plan.js";

/**
 * A private copy of a store's backup, as it is to be restored: adopted, in today's format, under today's rules, and
 * without the facts that stay out. `present` is the store as it stands, if its facts can be read.
 */
export async function stage(task: Task, present?: Store): Promise<Staged> {
  const path = join(task.scratch, `${task.entry.name}.db`);
  rmSync(path, { force: true });
  copyFileSync(factsFile(task.backup, task.name) ?? "", path, constants.COPYFILE_FICLONE);
  chmodSync(path, 0o600);
  const store = connect(apart(task, present), { ...task.entry, kind: "sqlite", path, wal: false });
  task.open.push(store);
  store.db.exec(`PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY; PRAGMA ${MAP_ALL}`);
  requireFacts(store);
  for (const statement of missingColumnStatements(store)) store.db.exec(statement);
  if (formatVersion(store) === 0) installInto(store);
  await tend(store, silent);
  await screen(store);
  const erased = dropErased(task, store, present);
  return { store, erased, forgotten: dropForgotten(task, store, present) };
}

/** Adopting or repairing the copy must leave no note in the installation's state, and no backup. */
function apart({ config, scratch }: Task, present?: Store): Config {
  const state_dir = join(scratch, ".state");
  const own = { ...config, state_dir, backup: { ...config.backup, dir: join(state_dir, "backups") } };
  // Without a config file, the rules that the store has now stand, not the backup's.
  const installed = config.file === undefined && present && formatVersion(present) > 0 && present.meta("untrusted");
  return installed ? { ...own, file: present.db.name, trust: { untrusted: JSON.parse(String(installed)) } } : own;
}
