import { constants, copyFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { tombstonesAtHand } from "../../backups/inherit.js";
import { withAdapter } from "../../stores/kinds.js";
import { storeIds, withVerdicts } from "../../stores/mirror/erase.js";
import type { Staged, Task } from "./plan.js";

/**
 * Copies into the scratch folder what a backup has under `NAME/`: the files of a store of another kind, or a
 * command's output. Returns their names.
 */
export function copyOwnFiles({ backup, name, entry, scratch }: Task): string[] {
  const files = (backup.manifest.stores[name]?.files ?? []).filter((file) => file.name.startsWith(`${name}/`));
  mkdirSync(join(scratch, entry.name), { mode: 0o700 });
  return files.map((file) => {
    const copy = entry.name + file.name.slice(name.length);
    mkdirSync(dirname(join(scratch, copy)), { recursive: true, mode: 0o700 });
    copyFileSync(join(backup.folder, file.name), join(scratch, copy), constants.COPYFILE_FICLONE);
    return copy;
  });
}

/** Takes the facts `ids`, and all erased text, out of those copies, then reads them as their owner would. */
export async function cleanOwnFiles(task: Task, staged: Staged, ids: string[]): Promise<void> {
  const folder = join(task.scratch, task.entry.name);
  const tombstones = tombstonesAtHand(task.config, task.atHand);
  await withAdapter(task.config, task.entry, async (adapter) => {
    if (ids.length + tombstones.size > 0) {
      const matches = (text: string) => tombstones.matchesText(text);
      await adapter.eraseInSnapshot(folder, withVerdicts({ ids: storeIds(staged.store, ids), matches }, staged.store));
    }
    await adapter.verify(folder);
  });
}
