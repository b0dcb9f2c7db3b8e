import { MemtendError } from "../base/errors.js";
import { type Evidence, saveEvidence } from "../checks/evidence.js";
import { readState } from "../state/state.js";
import type { Act, Store } from "../stores/sqlite/store.js";
import { approveFacts, holdsOn } from "./approve.js";
import { onward } from "./chain.js";
import type { Change } from "./change.js";
import { confirmFacts, expireFacts, snoozeFacts } from "./confirm.js";
import type { Expiry } from "./expiry.js";
import type { Fact, StatedFact } from "./fact.js";
import { forgetFacts, revertFact } from "./forget.js";
import { hold } from "./holds.js";
import { replaceFact } from "./replace.js";
import { undoAtOnce } from "./undo.js";

/** What a person says to a fact in review. */
export type Answer =
  | { verb: "confirm" | "approve" | "forget" | "revert" | "snooze" }
  | { verb: "replace"; fact: string }
  | { verb: "expire"; expiry: Expiry };

/** An answer that was saved: the facts that it changed, and how to reverse it. @internal */
export interface Saved {
  facts: StatedFact[];
  takeBack(store: Store): void;
}

const REVIEW_SOURCE = "user:review";

/** Saves an answer, unless the fact has changed since it was `seen`. @internal */
export async function saveAnswer(store: Store, seen: Fact, answer: Answer, actor: string): Promise<Saved> {
  const { id } = seen;
  const act = { actor, action: "undo" };
  const review = store.prepare("SELECT * FROM memtend_review WHERE id = ?").get(id);
  const findings = readState(store.config, (state) =>
    state
      .prepare<string[], Evidence>("SELECT * FROM evidence WHERE store = ? AND id = ? AND finding IS NOT NULL")
      .all(store.name, id),
  );
  const { facts, takeBack } = await apply(store, seen, answer, { actor, action: answer.verb, seen }, act);
  return {
    facts,
    takeBack(store) {
      store.write(act, () => {
        takeBack(store);
        store.prepare("DELETE FROM memtend_review WHERE id = ?").run(id);
        const values = Object.values(review ?? {});
        if (review) store.prepare(`INSERT INTO memtend_review VALUES (${values.map(() => "?")})`).run(values);
      });
      if (findings.length > 0 && !store.dryRun)
        readState(store.config, (state) => saveEvidence(state, store.name, findings));
    },
  };
}

async function apply(store: Store, seen: Fact, answer: Answer, change: Change, undoing: Act): Promise<Saved> {
  const { id } = seen;
  const bringBack = (store: Store) => void undoAtOnce(store, [id], undoing, seen.expires_at);
  switch (answer.verb) {
    case "confirm":
      return { takeBack: presentValues(store, id, "confirmed_at"), facts: await confirmFacts(store, [id], change) };
    case "expire": {
      const takeBack = presentValues(store, id, "expires_at", "confirmed_at");
      const facts = await expireFacts(store, [id], change, answer.expiry);
      // To say how long a fact holds is to say that it holds. Otherwise it would lead next week's queue again.
      return { takeBack, facts: facts[0]?.state === "live" ? await confirmFacts(store, [id], change) : facts };
    }
    case "snooze":
      return { takeBack() {}, facts: await snoozeFacts(store, [id], change) };
    case "approve":
      return { takeBack: holdsOf(store, id), facts: await approveFacts(store, [id], change) };
    case "revert":
      return { takeBack: bringBack, facts: revertFact(store, id, change) };
    case "forget": {
      const { facts, blocked } = await forgetFacts(store, [id], change);
      if (!blocked[0]) return { takeBack: bringBack, facts };
      throw new MemtendError(`cannot forget fact "${id}": ${blocked[0].cause}.`, "Remove what refers to it first.");
    }
    case "replace": {
      const unlink = presentValues(store, onward(store, id).at(-1) as string, "superseded_by");
      const written = replaceFact(store, id, { fact: answer.fact, source: REVIEW_SOURCE }, change);
      return {
        takeBack: written.duplicate ? unlink : (store) => void revertFact(store, written.id, undoing),
        facts: [written],
      };
    }
  }
}

/** Puts columns back exactly as they are now, in whatever spelling their writer chose. */
function presentValues(store: Store, id: string, ...columns: string[]): Saved["takeBack"] {
  const values = store.db.prepare(`SELECT ${columns} FROM memory WHERE id = ?`).raw().safeIntegers().get(id);
  const update = `UPDATE memory SET (${columns}) = (${columns.map(() => "?")}) WHERE id = ?`;
  return (store) => void store.prepare(update).run(values, id);
}

function holdsOf(store: Store, id: string): Saved["takeBack"] {
  const holds = holdsOn(store, id);
  const standing = store.prepare<object>("SELECT approved_by, accepted FROM memtend_fact WHERE id = ?").get(id);
  return (store) => {
    // If its text has changed since, the approval is gone already, and an earlier one must not return.
    store
      .prepare(
        `UPDATE memtend_fact SET approved_by = iif(approved_by IS NULL, NULL, :approved_by), accepted = :accepted
         WHERE id = :id`,
      )
      .run({ id, approved_by: null, accepted: 0, ...standing });
    for (const reason of holds) hold(store, id, reason);
    if (store.value("SELECT {unapproved m} FROM memory AS m WHERE id = ?", id)) store.logEvent(id, "hold", "untrusted");
  };
}
