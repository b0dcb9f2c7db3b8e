import { lstatSync, renameSync } from "node:fs";
import { join } from "node:path";
import { factsFile } from "../../backups/catalog.js";
import { flush } from "../../backups/seal.js";
import { usageError } from "../../base/errors.js";
import { cleanOwnFiles, copyOwnFiles } from "./own-files.js";
import { everyFact, none, type Restoration, type Task } from "./plan.js";
import { finish } from "./replace-file.js";
import { stage } from "./stage.js";

/** Plans a restore into a folder: `NAME.db` for a SQLite store, else its files under `NAME/`. */
export async function prepareElsewhere(task: Task, folder: string): Promise<Restoration> {
  const { entry } = task;
  const facts = factsFile(task.backup, task.name) !== undefined;
  const single = facts && entry.kind === "sqlite";
  const name = single ? `${entry.name}.db` : entry.name;
  const target = join(folder, name);
  const taken = ["", "-wal", "-journal"].find((suffix) => lstatSync(target + suffix, { throwIfNoEntry: false }));
  if (taken !== undefined) {
    throw usageError(`cannot restore to ${folder}: ${name}${taken} is there already.`, "Give --to an empty folder.");
  }

  const staged = facts ? await stage(task) : undefined;
  const files = single ? [name] : copyOwnFiles(task);
  if (staged && !single) await cleanOwnFiles(task, staged, [...staged.erased, ...staged.forgotten]);
  return {
    plan: { found: "elsewhere", target, back: staged ? everyFact(staged.store) : none() },
    staged,
    async apply() {
      if (staged && single) finish(staged.store, entry.wal);
      for (const file of files) flush(join(task.scratch, file));
      renameSync(join(task.scratch, name), target);
      flush(folder);
      return {};
    },
  };
}
