import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { usageError } from "../base/errors.js";
import { realPath } from "../base/paths.js";
import { loadConfig } from "../config/load.js";
import { defaultPlaces } from "../config/places.js";
import type { Config } from "../config/schema.js";
import type { Account } from "../systemd/account.js";
import { missingCredentials } from "../systemd/findings.js";
import { type Installation, installCommand, listInstalled } from "../systemd/installation.js";
import { shellLine } from "../text/shell.js";
import { mountedAlone } from "./mounts.js";
import { myUid, ownerCanUse, ownerMay } from "./owner.js";
import type { Draft } from "./settings.js";

/** Changes the settings that would not work on this machine. Returns a sentence for each. */
export function adaptSettings(draft: Draft, owner: Account): string[] {
  const notes: string[] = [];
  const { stores, backup, state_dir } = draft.config;
  for (const { name, kind, path, wal } of stores) {
    if (kind !== "sqlite" || !wal || !path || !existsSync(path) || !mountedAlone(path)) continue;
    draft.set(`store.${name}`, "wal", "false");
    notes.push(`A container mounts ${path} without its folder. WAL would split its writes, so \`wal = false\` is set.`);
  }
  if (backup.dir === defaultPlaces(draft.file).backups && !ownerCanUse(owner, backup.dir)) {
    draft.set("backup", "dir", join(state_dir, "backups"));
    notes.push(`${owner.name} cannot write ${backup.dir}, which is left as it is. Backups go to ${state_dir}/backups.`);
  }
  return notes;
}

/** Refuses, before anything is changed, what would make the jobs fail. */
export function preflight(installation: Installation, draft: Draft, owner: Account, create: boolean): void {
  const { config } = draft;
  if (installation.scope === "user" && owner.uid !== myUid()) {
    throw usageError(`the store belongs to ${owner.name}.`, `Install as ${owner.name}, or with sudo and no --user.`);
  }
  if (owner.uid !== myUid()) requireFullPaths(draft, owner);
  requireUnclaimed(config);
  for (const { name, kind, path } of config.stores) {
    if (kind !== "sqlite" || path === undefined) continue;
    if (!create && !existsSync(path)) {
      throw usageError(
        `store "${name}", ${path}, does not exist.`,
        "Correct its path, bring it back with memtend restore, or start an empty one with: --create --owner USER",
      );
    }
    requireUsable(owner, dirname(realPath(path)), "where SQLite keeps the store's journal", "move the store");
  }
  requireUsable(owner, config.state_dir, "the state's folder", `set \`state_dir\` in ${draft.file}`);
  requireUsable(owner, config.backup.dir, "the backups' folder", `set \`dir\` under [backup] in ${draft.file}`);
  if (draft.before !== undefined && !ownerMay(owner, "r", draft.file)) {
    throw usageError(
      `${owner.name}, who runs the jobs, cannot read ${draft.file}.`,
      `Open its folders to that user, and run: ${shellLine(["sudo", "chgrp", String(owner.gid), draft.file])} && ${shellLine(["sudo", "chmod", "g+r", draft.file])}`,
    );
  }
}

export function requireCredentials(config: Config, toBeWritten: string | undefined): void {
  const file = missingCredentials(config).find((each) => each !== toBeWritten);
  if (file) throw usageError(`${file} does not exist.`, "Create it, or correct its path, then run the command again.");
}

function requireUsable(owner: Account, folder: string, role: string, otherwise: string): void {
  if (ownerCanUse(owner, folder)) return;
  throw usageError(
    `${owner.name}, who runs the jobs, cannot write ${folder}, ${role}.`,
    `memtend changes no folder's owner. Give that user access, or ${otherwise}.`,
  );
}

/** The jobs would take `~` for the owner's home, and a command under sudo for root's. */
function requireFullPaths(draft: Draft, owner: Account): void {
  const mine = JSON.stringify(draft.config);
  const { env } = process;
  const home = env.HOME;
  env.HOME = owner.home;
  const theirs = JSON.stringify(draft.config);
  if (home === undefined) delete env.HOME;
  else env.HOME = home;
  if (mine === theirs) return;
  throw usageError(
    `a path in ${draft.file} starts with ~, which is one folder for ${owner.name} and another under sudo.`,
    "Write the path in full.",
  );
}

/** Two installations would each mail half of a store's changes. */
function requireUnclaimed(config: Config): void {
  const paths = (each: Config) => each.stores.flatMap(({ path }) => (path === undefined ? [] : realPath(path)));
  for (const other of [...listInstalled("system"), ...listInstalled("user")]) {
    if (other.configFile === config.file) continue;
    let theirs: string[];
    try {
      theirs = paths(loadConfig({ config: other.configFile }));
    } catch {
      continue;
    }
    const shared = paths(config).find((path) => theirs.includes(path));
    if (!shared) continue;
    throw usageError(
      `${shared} is looked after already, by the installation of ${other.configFile}.`,
      `To upgrade or change that one, run: ${installCommand(other)}`,
    );
  }
}
