import { stamp } from "../base/time.js";
import type { State } from "./state.js";

export interface Forgotten {
  store: string;
  id: string;
  at: string;
}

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

export function forgottenRows(state: State): Forgotten[] {
  return state.prepare<[], Forgotten>("SELECT store, id, at FROM forgotten").all();
}
