import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { MemtendError } from "../base/errors.js";
import { type Config, findAccount, keepSecrets } from "../index.js";
import { packageFile } from "../package-file.js";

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

  keepSecrets(config);
  const account = findAccount(owner.uid);
  if (account) {
    (process as unknown as { initgroups(user: string, group: number): void }).initgroups(account.name, account.gid);
    process.env.HOME = account.home;
  } else process.setgroups?.([owner.gid]);
  process.setgid?.(account?.gid ?? owner.gid);
  process.setuid?.(owner.uid);
  if (!existsSync(packageFile("sql"))) {
    throw new MemtendError(
      `${account?.name ?? `uid ${owner.uid}`} owns the store, and cannot read memtend's own files in ${packageFile()}.`,
      "Run sudo ./install.sh there, which puts them under /opt/memtend, then use the memtend command.",
    );
  }
}
