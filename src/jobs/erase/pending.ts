import type { Config } from "../../config/schema.js";
import { getSetting, readState, type State, setSetting } from "../../state/state.js";

/** What is left to do for one store. It holds no text: the tombstones tell which rows of these ids are meant. */
export interface Task {
  /** Every fact concerned, wherever it is. */
  ids: (string | null)[];
  /** Those of them that leave the store's own table. */
  present: (string | null)[];
  /** For a store of another kind: its own ids, and the users whose every trace goes. */
  keys: string[];
  users: string[];
}

const KEY = "erasure";

/** By store. An entry stands from before the first change until after the last. */
export function pendingTasks(config: Config): Record<string, Task> {
  return readState(config, (state) => getSetting<Record<string, Task>>(state, KEY)) ?? {};
}

export function addTask(state: State, store: string, task: Task): void {
  const tasks = getSetting<Record<string, Task>>(state, KEY) ?? {};
  const before = Object.hasOwn(tasks, store) ? tasks[store] : undefined;
  const joined = <K extends keyof Task>(key: K) => [...new Set([...(before?.[key] ?? []), ...task[key]])];
  const merged = { ids: joined("ids"), present: joined("present"), keys: joined("keys"), users: joined("users") };
  setSetting(state, KEY, { ...tasks, [store]: merged });
}

export function removeTask(state: State, store: string): void {
  const others = Object.entries(getSetting<Record<string, Task>>(state, KEY) ?? {}).filter(([name]) => name !== store);
  setSetting(state, KEY, others.length > 0 ? Object.fromEntries(others) : undefined);
}
