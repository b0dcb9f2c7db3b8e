import { sqlBlock } from "../../base/sql-files.js";
import { stamp } from "../../base/time.js";
import { dropEvidence, saveEvidence } from "../../checks/evidence.js";
import { isWritable, reviewAfter } from "../../config/sections/store.js";
import { hold, release } from "../../facts/holds.js";
import { withState } from "../../state/state.js";
import { inShortTransactions } from "../../stores/sqlite/short-transactions.js";
import type { Store } from "../../stores/sqlite/store.js";
import type { Outcome, Plan } from "./plan.js";

export interface Applied {
  confirmed: Set<string>;
  held: Set<string>;
  released: Set<string>;
  /** The user's own constraint or trigger refused the change. */
  blocked: string[];
}

/** The evidence is saved first, so that there is never a hold without its reason. */
export async function applyCheck(store: Store, plan: Plan): Promise<Applied> {
  if (!store.dryRun) saveFindings(store, plan);
  const due = plan.outcomes
    .filter(({ seal, verdict, held }) => seal !== null && (verdict === "agrees" || (verdict === "mismatch" && !held)))
    .sort(
      (a, b) =>
        Number(a.verdict === "agrees") - Number(b.verdict === "agrees") ||
        (a.actor < b.actor ? -1 : Number(a.actor > b.actor)),
    );
  const applied: Applied = { confirmed: new Set(), held: new Set(), released: new Set(), blocked: [] };
  const stillWatched = store.prepare(sqlBlock("watches.sql", "still_watched"));
  const confirm = store.prepare(sqlBlock("watches.sql", "confirm"));
  const now = stamp();
  // In notes a confirmation is a date written into the user's file, so it is made only as often as review needs it.
  const writesNotes = store.entry.kind === "notes" && isWritable(store.entry);
  const freshSince = writesNotes && stamp(Date.now() - reviewAfter(store.config, store.entry) / 2);

  // Each statement tests again that the fact and its watch are those that were judged.
  const apply = ({ id, fact, seal, verdict, held }: Outcome) => {
    if (verdict === "mismatch") {
      if (stillWatched.get(id, seal, fact) && hold(store, id, "check")) applied.held.add(id);
      return;
    }
    if (held && stillWatched.get(id, seal, fact) && release(store, id, "check")) applied.released.add(id);
    if (freshSince && store.value(sqlBlock("watches.sql", "confirmed_since"), id, freshSince)) return;
    if (confirm.run(now, id, fact, seal).changes > 0) applied.confirmed.add(id);
  };
  const step = (first: number, last: number) => {
    for (let next = first; next <= last; ) {
      const { actor } = due[next] as Outcome;
      store.write({ actor, action: "check" }, () => {
        while (next <= last && due[next]?.actor === actor) apply(due[next++] as Outcome);
      });
    }
  };
  const skip = (_: unknown, index: number) => {
    const { id } = due[index] as Outcome;
    applied.released.delete(id);
    applied.blocked.push(id);
    return true;
  };
  await inShortTransactions(store, { actor: "memtend", action: "check" }, due.length, step, { skip });
  return applied;
}

function saveFindings(store: Store, { outcomes, texts, unwatched }: Plan): void {
  const revised = outcomes.filter(({ row, stored }) => row !== stored);
  if (revised.length + unwatched.length === 0) return;
  withState(store.config, (state) =>
    state
      .transaction(() => {
        // While the evidence was read, someone may have set, settled or erased a watch. Theirs is the later word.
        const mark = state
          .prepare<[string, string], string>(
            "SELECT watch || coalesce(finding, '') FROM evidence WHERE store = ? AND id = ?",
          )
          .pluck();
        const untouched = revised.filter(
          ({ id, stored }) => mark.get(store.name, id) === (stored && stored.watch + (stored.finding ?? "")),
        );
        saveEvidence(
          state,
          store.name,
          untouched.map(({ row }) => row),
        );
        texts.save(state);
        dropEvidence(state, store.name, unwatched);
      })
      .immediate(),
  );
}
