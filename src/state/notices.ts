import type { Level } from "../base/log.js";
import { stamp } from "../base/time.js";
import type { State } from "./state.js";

export interface Notice {
  seq: number;
  at: string;
  /** An "error" is an alert that could not be sent: it leads `status` and the next digest. */
  level: Level;
  text: string;
}

/** Leaves a sentence for the next digest. It must hold no fact text. The same sentence twice is one notice. */
export function addNotice(state: State, level: Level, text: string): void {
  state.prepare("REPLACE INTO notice (at, level, text) VALUES (?, ?, ?)").run(stamp(), level, text);
}

export function pendingNotices(state: State): Notice[] {
  return state.prepare<[], Notice>("SELECT * FROM notice ORDER BY level <> 'error', level <> 'warning', seq").all();
}

export function clearNotices(state: State, delivered: Notice[]): void {
  const remove = state.prepare("DELETE FROM notice WHERE seq = ?");
  state.transaction(() => {
    for (const { seq } of delivered) remove.run(seq);
  })();
}
