import { Trash } from "../../facts/trash.js";
import { inShortTransactions } from "../../stores/sqlite/short-transactions.js";
import type { Store } from "../../stores/sqlite/store.js";
import { startCheckpointer } from "./checkpointer.js";
import { type PrunePlan, pruneSql } from "./plan.js";

export const pruneAct = { actor: "memtend", action: "prune" };

/** Rows moved between two looks at the clock. */
const BULK = 400;

export interface Applied {
  expired: number;
  history: number;
  /** Facts that the user's own foreign key or trigger keeps. */
  blocked: string[];
  /** How many were due and not reached: time ran out, or the table was rebuilt under the plan. */
  unreached: number;
}

/** Moves the plan's rows to the trash. A fact that anyone changes meanwhile waits for the next plan. */
export async function applyPlan(store: Store, plan: PrunePlan, deadline: number): Promise<Applied> {
  const trash = new Trash(store);
  const statement = (name: string) => store.prepare(pruneSql(store, name));
  const total = plan.expired + plan.history;
  const blocked: string[] = [];
  let { seen } = plan;
  let head = seen;
  let stale = false;
  const moved = { expired: 0, history: 0 };
  let batch = moved;

  /** Moves some rows to which nothing points, or one of a chain. Returns the last one's number. */
  const moveNext = (n: number, last: number) => {
    if (n <= plan.unlinked) {
      const end = Math.min(n + BULK - 1, last, plan.unlinked);
      trash.moveListed(n, end);
      return end;
    }
    const id = store.value<string>(pruneSql(store, "removable"), n);
    if (id !== undefined) trash.moveListed(n, n, null, id);
    return n;
  };

  const step = (from: number, to: number, inTime: () => boolean) => {
    const [first, last] = [from + 1, to + 1];
    // A migration or a VACUUM may have dropped the triggers or renumbered the rows.
    stale ||= store.schemaVersion() !== plan.schemaVersion;
    batch = { expired: 0, history: 0 };
    if (stale) return to;
    const after = store.value("SELECT coalesce(max(seq), 0) FROM memtend_trash");
    statement("note_touched").run({ seen });
    if (store.value("SELECT 1 FROM temp.touched")) statement("spare_touched").run({ first, last });
    let n = from;
    do n = moveNext(n + 1, last);
    while (n < last && inTime());
    head = store.logHead();
    batch = statement("moved").get({ after }) as typeof batch;
    return n - 1;
  };

  const checkpointer = await startCheckpointer(store, total);
  let reached = 0;
  try {
    await inShortTransactions(store, pruneAct, total, step, {
      deadline,
      skip(index) {
        blocked.push(String(store.value("SELECT id FROM temp.leaving WHERE n = ?", index + 1)));
        reached = index + 1;
      },
      committed(done) {
        seen = head;
        moved.expired += batch.expired;
        moved.history += batch.history;
        if (!stale) reached = done;
        return checkpointer?.catchUp();
      },
    });
  } finally {
    await checkpointer?.stop();
  }
  if (store.value("SELECT 1 FROM temp.link WHERE NOT replaced"))
    store.transact(() => statement("not_yet_replaced").run());
  return { ...moved, blocked, unreached: total - reached };
}
