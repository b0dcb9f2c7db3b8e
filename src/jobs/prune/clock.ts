import { DAY, HOUR, parseStamp, stamp } from "../../base/time.js";
import { successorsFirst, Trash, trashEntries } from "../../facts/trash.js";
import { inShortTransactions } from "../../stores/sqlite/short-transactions.js";
import type { Store } from "../../stores/sqlite/store.js";

const SUSPECT_GAP = 60 * DAY;
const SETTLED_AFTER = 36 * HOUR;

/**
 * Whether the clock can be trusted with deleting for good. A long gap since the last prune is either downtime or a
 * wrong clock, and only another night tells which.
 */
export function clockIsSettled(store: Store): boolean {
  const now = Date.now();
  const last = store.meta<string>("pruned_at") ?? store.meta<string>("adopted_at") ?? stamp(now);
  const jumped = now - parseStamp(last) > SUSPECT_GAP ? stamp(now) : store.meta<string>("clock_jumped_at");
  const sinceJump = jumped ? now - parseStamp(jumped) : SETTLED_AFTER;
  const settled = sinceJump < 0 || sinceJump >= SETTLED_AFTER;
  store.transact(() => {
    store.setMeta("pruned_at", stamp(now));
    store.setMeta("clock_jumped_at", settled ? "" : String(jumped));
  });
  return settled;
}

/** Puts back what a prune removed while the clock was ahead; the rules then judge it again. Returns how many. */
export async function undoFuturePrunes(store: Store): Promise<number> {
  const soon = stamp(Date.now() + HOUR);
  const future = trashEntries(store, "trashed_at > ?", soon);
  if (future.length === 0) return 0;
  const entries = successorsFirst(future.filter(({ reason }) => ["expired", "history", "extra_sql"].includes(reason)));
  const trash = new Trash(store);
  const exists = (id: string) => store.value("SELECT 1 FROM memory WHERE id = ?", id) === 1;
  const putBack = (first: number, last: number) => {
    for (const entry of entries.slice(first, last + 1)) {
      // One whose successor has gone since stays out: it would come back as current.
      if (!exists(entry.id) && (entry.successor === null || exists(entry.successor)))
        trash.putBack(entry, entry.successor);
    }
  };
  await inShortTransactions(store, { actor: "memtend", action: "clock" }, entries.length, putBack, { skip() {} });
  const left = store.transact(
    () =>
      store.prepare("UPDATE memtend_trash SET trashed_at = CURRENT_TIMESTAMP WHERE trashed_at > ?").run(soon).changes,
  );
  return future.length - left;
}
