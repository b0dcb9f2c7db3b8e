import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { dirname } from "node:path";
import { openDatabase } from "../base/database.js";
import type { Config } from "../config/schema.js";

/**
 * Run by root, becomes the user that the installation serves, so that no `-wal`, index or state file is left that
 * the agent and the timers can't write. That user owns the first store or, where it is missing, the state.
 */
export function dropToOwner(config: Config): void {
  if (process.getuid?.() !== 0) return;
  const store = config.stores.find((entry) => entry.path !== undefined)?.path;
  const owner = [store, config.state_dir, store && dirname(store)]
    .map((path) => path && statSync(path, { throwIfNoEntry: false }))
    .find(Boolean);
  if (!owner || owner.uid === 0) return;

  // The program may lie where the owner can't read it, so the driver is loaded first.
  openDatabase(":memory:").close();
  const [name, , , gid, , home] = account(owner.uid);
  if (name) {
    (process as unknown as { initgroups(user: string, group: number): void }).initgroups(name, Number(gid));
    process.env.HOME = home;
  } else process.setgroups?.([owner.gid]);
  process.setgid?.(name ? Number(gid) : owner.gid);
  process.setuid?.(owner.uid);
}

/** The fields of a user's passwd entry; none for a uid without a name, such as a container's. */
function account(uid: number): string[] {
  try {
    return execFileSync("getent", ["passwd", String(uid)], { encoding: "utf8" }).split(":");
  } catch {
    return [];
  }
}
