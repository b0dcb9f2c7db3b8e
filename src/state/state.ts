import { chmodSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { type Database, openDatabase } from "../base/database.js";
import { explain, MemtendError } from "../base/errors.js";
import { migrations } from "../base/sql-files.js";
import type { Config } from "../config/schema.js";

/** The installation's own database, `state_dir/state.db`. */
export type State = Database;

/** A private folder under `state_dir`, created if need be. */
export function stateFolder(config: Config, ...parts: string[]): string {
  const folder = join(config.state_dir, ...parts);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** Opens the state for `work`, which must be synchronous. */
export function withState<T>(config: Config, work: (state: State) => T): T {
  return using(config, () => join(stateFolder(config), "state.db"), work);
}

/** Like {@link withState}, for reports and dry runs: where there is no state yet, it creates none. */
export function readState<T>(config: Config, work: (state: State) => T): T {
  const file = join(config.state_dir, "state.db");
  return using(config, () => (existsSync(file) ? file : ":memory:"), work);
}

function using<T>(config: Config, locate: () => string, work: (state: State) => T): T {
  let state: State | undefined;
  try {
    state = openDatabase(locate(), { timeout: 30_000 });
    state.pragma("secure_delete = ON");
    migrate(state);
    return work(state);
  } catch (error) {
    throw explain(error, `use the state in ${config.state_dir}`);
  } finally {
    state?.close();
  }
}

function migrate(state: State): void {
  const steps = migrations("state");
  const newest = steps.at(-1)?.version ?? 0;
  const version = () => state.pragma("user_version", { simple: true }) as number;
  if (version() === newest) return;
  if (version() > newest) {
    throw new MemtendError(
      `${state.name} was written by a newer memtend.`,
      "Upgrade memtend, then run the command again.",
    );
  }
  if (!state.memory) chmodSync(state.name, 0o600);
  state
    .transaction(() => {
      const current = version();
      for (const step of steps) if (step.version > current) state.exec(step.sql);
      state.pragma(`user_version = ${newest}`);
    })
    .immediate();
}

export function getSetting<T>(state: State, key: string): T | undefined {
  const value = state.prepare("SELECT value FROM setting WHERE key = ?").pluck().get(key) as string | undefined;
  return value === undefined ? undefined : (JSON.parse(value) as T);
}

/** Stores a small JSON value, or removes it if undefined. */
export function setSetting(state: State, key: string, value: unknown): void {
  if (value === undefined) state.prepare("DELETE FROM setting WHERE key = ?").run(key);
  else state.prepare("REPLACE INTO setting VALUES (?, ?)").run(key, JSON.stringify(value));
}
