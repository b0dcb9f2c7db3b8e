import { type SpawnSyncOptions, spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { usageError } from "../base/errors.js";
import { nearestExisting } from "../base/paths.js";
import type { Config } from "../config/schema.js";
import { isWritable } from "../config/sections/store.js";
import { type Account, findAccount } from "../systemd/account.js";

export const myUid = () => process.getuid?.() ?? 0;

/** The user whose stores these are. `named` decides where no store's file does, and must agree where one does. */
export function ownerOf(config: Config, named?: string): Account {
  const files = config.stores.filter(({ path }) => path !== undefined && existsSync(path));
  const owned = files.map((store) => ({ store, uid: statSync(store.path as string).uid }));
  const first = config.stores.find(({ path }) => path !== undefined)?.path;
  const nearby = [config.state_dir, first && nearestExisting(first)].find((path) => path && existsSync(path));
  const account = accountOf(named ?? owned[0]?.uid ?? (nearby ? statSync(nearby).uid : myUid()));
  const other = owned.find(({ store, uid }, index) => uid !== account.uid && (index === 0 || isWritable(store)));
  if (!other) return account;
  throw usageError(
    `${other.store.path} belongs to ${findAccount(other.uid)?.name ?? `uid ${other.uid}`}, and this installation serves ${account.name}.`,
    "An installation serves the stores of one user. Give that store one of its own, with --name NAME.",
  );
}

function accountOf(user: string | number): Account {
  const account = findAccount(user);
  if (account) return account;
  if (typeof user === "string") throw usageError(`there is no user "${user}".`, "Correct --owner.");
  throw usageError(
    `the store belongs to uid ${user}, which has no name here, and systemd runs jobs only as a named user.`,
    `Give it one, then run the command again: sudo useradd --uid ${user} --no-create-home --shell /usr/sbin/nologin memtend-${user}`,
  );
}

/** Runs a command as the owner, so that what it creates is theirs and what it may do is what the jobs may. */
export function runAs(owner: Account, command: string[], options: SpawnSyncOptions = {}) {
  const switching = myUid() === 0 && owner.uid !== 0;
  const setpriv = ["setpriv", `--reuid=${owner.uid}`, `--regid=${owner.gid}`, "--init-groups"];
  const [program = "", ...words] = switching ? [...setpriv, ...command] : command;
  const identity = switching && { HOME: owner.home, USER: owner.name };
  const env = { ...process.env, ...identity, ...options.env };
  const result = spawnSync(program, words, { ...options, env, cwd: "/", encoding: "utf8" });
  if (result.error && result.status === null) throw result.error;
  return result;
}

/** Whether each of test(1)'s questions, such as "wx", holds for the owner. */
export function ownerMay(owner: Account, questions: string, path: string): boolean {
  return [...questions].every((question) => runAs(owner, ["test", `-${question}`, path]).status === 0);
}

/** Whether the owner can write this folder, or could once it had been created for them. */
export function ownerCanUse(owner: Account, folder: string): boolean {
  return ownerMay(owner, existsSync(folder) ? "dwx" : "dx", nearestExisting(folder));
}
