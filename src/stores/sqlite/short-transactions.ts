import { setTimeout as sleep } from "node:timers/promises";
import { isRefusal } from "../../base/errors.js";
import type { Act, Store } from "./store.js";

// A waiting SQLite writer tries again 1, 3, 8, 18, 33, 53, 78, 103, 128, 178, 228 and 328 ms after it began to wait.
// A transaction of about 100 ms and a gap of over 25 ms therefore cost it at most 128 ms. Shorter transactions
// rewrite the same index pages more often, and make the whole job much slower.
const TARGET_MS = 100;
/** A step that watches the time ends sooner, and lets the writer in at 103 ms. That costs the job no time. */
const LIMIT_MS = 80;

/** Works on an inclusive range. It may stop early once `inTime` turns false, and then returns the last item done. */
// biome-ignore lint/suspicious/noConfusingVoidType: most steps return nothing
type Step = (first: number, last: number, inTime: () => boolean) => number | void;

export interface Pacing {
  /** On the clock of `performance.now()`. No transaction starts after it. */
  deadline?: number;
  /** If given, an item that the user's own constraint or trigger refuses is passed to it and skipped. */
  skip?(index: number, error: unknown): void;
  /** Called after each commit, with the number of items behind it. */
  committed?(done: number): void | Promise<void>;
}

/**
 * Works through items 0 to `total - 1` in transactions short enough that an agent doesn't notice, with a gap after
 * each for it to write in. Returns how many items were reached.
 */
export async function inShortTransactions(
  store: Store,
  act: Act,
  total: number,
  step: Step,
  pacing: Pacing = {},
): Promise<number> {
  let done = 0;
  let size = 250;
  let busyMs = 0;
  // The last step's share of its transaction. The rest was the commit.
  let share = 0.6;
  while (done < total && performance.now() < (pacing.deadline ?? Number.POSITIVE_INFINITY)) {
    let count = Math.min(size, total - done);
    let [locked, stepped, watchesTime] = [0, 0, false];
    try {
      store.write(act, () => {
        locked = performance.now();
        const last = step(done, done + count - 1, () => performance.now() - locked < share * LIMIT_MS);
        stepped = performance.now() - locked;
        watchesTime = last !== undefined;
        if (last !== undefined) count = last + 1 - done;
      });
    } catch (error) {
      if (!pacing.skip || !isRefusal(error)) throw error;
      if (count > 1) size = Math.ceil(count / 2);
      else pacing.skip(done++, error);
      continue;
    }
    const took = performance.now() - locked;
    done += count;
    busyMs += took;
    share = (share + stepped / took) / 2;
    size = Math.max(1, Math.floor(count * Math.min(4, ((watchesTime ? 1.5 : 1) * TARGET_MS) / Math.max(took, 1))));
    const committed = pacing.committed?.(done);
    if (done < total && busyMs > TARGET_MS / 4) {
      await giveWay(store, busyMs);
      busyMs = 0;
    }
    await committed;
  }
  return done;
}

/** Leaves the lock free for as long as a writer that has waited `busyMs` may be asleep, or until one has written. */
async function giveWay(store: Store, busyMs: number): Promise<void> {
  const version = () => store.value("PRAGMA data_version");
  const before = version();
  const until = performance.now() + (busyMs < 125 ? 28 : busyMs < 225 ? 53 : 103);
  while (performance.now() < until && version() === before) await sleep(1);
}
