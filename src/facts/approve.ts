import { settleFindings } from "../checks/findings.js";
import type { Store } from "../stores/sqlite/store.js";
import { countAnswer } from "./answered.js";
import { displacedBy, isPending, successorOf } from "./chain.js";
import { type Change, changeEach, requirePerson } from "./change.js";
import type { StatedFact } from "./fact.js";
import { type HoldReason, release } from "./holds.js";
import { holdsCredential } from "./screen.js";
import { successorsFirst } from "./trash.js";
import { restartHistory } from "./undo.js";

/** Lifts every hold on each fact's present text and source. A held replacement then displaces its predecessor. */
export async function approveFacts(store: Store, ids: readonly string[], change: Change): Promise<StatedFact[]> {
  requirePerson(change);
  // Earlier versions go first: once its successor is approved, a fact is replaced, and would be refused.
  const links = ids.toReversed().map((id) => ({ id, successor: successorOf(store, id) ?? null }));
  const ordered = successorsFirst(links)
    .map(({ id }) => id)
    .reverse();
  const approved = await changeEach(store, ordered, change, ["held", "live"], ({ id, state }) => {
    if (state === "live" && !isInDoubt(store, id)) return;
    countAnswer(store, id, change, ids.length);
    // What it displaces is replaced only now, however long ago it was linked.
    if (isPending(store, id)) for (const earlier of displacedBy(store, id)) restartHistory(store, earlier);
    store
      .prepare(
        `INSERT INTO memtend_fact (id, approved_by, accepted) VALUES (?, ?, 1)
         ON CONFLICT (id) DO UPDATE SET approved_by = excluded.approved_by, accepted = 1`,
      )
      .run(id, change.actor);
    store.logEvent(id, "approve");
    for (const reason of holdsOn(store, id)) release(store, id, reason);
  });
  settleFindings(store, [...ids]);
  return approved;
}

export function holdsOn(store: Store, id: string): HoldReason[] {
  return store.column<HoldReason>("SELECT reason FROM memtend_hold WHERE id = ?", id);
}

/** Live, but flagged at adoption, or with a credential that the next job would hold it for. */
function isInDoubt(store: Store, id: string): boolean {
  const row = store
    .prepare<{ subject: unknown; fact: unknown; source: unknown; approved_by: string | null }>(
      `SELECT subject, fact, source, (SELECT approved_by FROM memtend_fact WHERE id = +m.id) AS approved_by
       FROM memory AS m WHERE id = ?`,
    )
    .get(id);
  return row?.approved_by === "adoption" || (row?.approved_by === null && holdsCredential(row));
}
