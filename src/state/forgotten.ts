import { stamp } from "../base/time.js";
import type { State } from "./state.js";

export function noteForgotten(state: State, store: string, ids: Iterable<string>): void {
  const note = state.prepare("REPLACE INTO forgotten VALUES (?, ?, ?)");
  const now = stamp();
  state.transaction(() => {
    for (const id of ids) note.run(store, id, now);
  })();
}

export function clearForgotten(state: State, store: string, ids: Iterable<string>): void {
  const clear = state.prepare("DELETE FROM forgotten WHERE store = ? AND id = ?");
  state.transaction(() => {
    for (const id of ids) clear.run(store, id);
  })();
}

/** In a backup taken after a fact was forgotten, its id can only be a new fact's; so `since` is the backup's time. */
export function forgottenSince(state: State, store: string, since: string): string[] {
  return state.prepare("SELECT id FROM forgotten WHERE store = ? AND at >= ?").pluck().all(store, since) as string[];
}
