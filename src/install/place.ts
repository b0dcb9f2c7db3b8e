import { chownSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Account } from "../systemd/account.js";
import { placesOf } from "../systemd/installation.js";
import type { Changes } from "./changes.js";
import { myUid, runAs } from "./owner.js";
import type { Plan } from "./plan.js";

/** Writes the config, the jobs' folders, the units and the command, and enables the timers. */
export async function placeFiles(plan: Plan, changes: Changes, smtpPassword: string | undefined): Promise<void> {
  const { installation, root, draft, config } = plan;
  const places = placesOf(installation);
  const owner = myUid() === 0 ? plan.owner : undefined;

  // The agent often runs as the owner, so the owner may read the config but not add a command to it.
  await changes.write(join(root, draft.file), draft.text, { mode: 0o640, gid: owner?.gid });
  if (smtpPassword) await changes.write(join(root, draft.passwordFile), `${smtpPassword}\n`, { mode: 0o600 });

  const stores = root === "/" ? config.stores.filter(({ kind }) => kind === "sqlite") : [];
  const folders = [config.state_dir, config.backup.dir, ...stores.flatMap(({ path }) => (path ? dirname(path) : []))];
  // Staged for a user that this machine lacks, they would be somebody else's on the target.
  if (plan.owner) for (const folder of folders) createFor(owner, join(root, folder), changes);

  for (const { from, to } of plan.saved) changes.move(from, to);
  for (const [name, text] of plan.units) {
    await changes.write(join(root, places.units, name), text, { mode: 0o644 });
    if (name.endsWith(".timer")) changes.link(join(root, places.units, "timers.target.wants", name), `../${name}`);
  }
  changes.link(join(root, places.command), join(places.program, "bin/memtend"));
}

/** A folder that exists keeps its owner. In the owner's own folders, the owner creates the whole path. */
function createFor(owner: Account | undefined, folder: string, changes: Changes): void {
  if (existsSync(folder) || (owner && runAs(owner, ["mkdir", "-p", "-m", "700", folder]).status === 0)) return;
  changes.folder(folder, 0o700);
  if (owner) chownSync(folder, owner.uid, owner.gid);
}
