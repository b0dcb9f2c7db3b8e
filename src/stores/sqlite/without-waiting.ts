import { codeOf } from "../../base/errors.js";
import type { Store } from "./store.js";

/** Runs `work` in a write transaction if the store is free at this moment. Returns whether it was. */
export function withoutWaiting(store: Store, work: () => void): boolean {
  const timeout = store.db.pragma("busy_timeout", { simple: true });
  store.db.exec("PRAGMA busy_timeout = 0");
  try {
    store.transact(work);
    return true;
  } catch (error) {
    if (/^SQLITE_(BUSY|READONLY)/.test(codeOf(error))) return false;
    throw error;
  } finally {
    store.db.exec(`PRAGMA busy_timeout = ${timeout}`);
  }
}
