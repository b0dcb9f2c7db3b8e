import type { Store } from "../stores/sqlite/store.js";

/** The holds that jobs set. The hold of an untrusted source is derived by the rules instead. */
export type HoldReason = "credential" | "check" | "erased";

/** Hides a fact from the agent. Returns false if it had that hold already. Call it inside `store.write`. */
export function hold(store: Store, id: string, reason: HoldReason): boolean {
  const { changes } = store
    .prepare("INSERT INTO memtend_hold (id, reason) VALUES (?, ?) ON CONFLICT DO NOTHING")
    .run(id, reason);
  if (changes > 0) store.logEvent(id, "hold", reason);
  return changes > 0;
}

/** Lifts that one hold. Returns false if the fact didn't have it. Call it inside `store.write`. */
export function release(store: Store, id: string, reason: HoldReason): boolean {
  const { changes } = store.prepare("DELETE FROM memtend_hold WHERE id = ? AND reason = ?").run(id, reason);
  if (changes > 0) store.logEvent(id, "release", reason);
  return changes > 0;
}
