import { MemtendError } from "../base/errors.js";
import { inShortTransactions } from "../stores/sqlite/short-transactions.js";
import type { Act, Store } from "../stores/sqlite/store.js";
import { isReplaced, onward } from "./chain.js";
import type { Fact, FactState, StatedFact } from "./fact.js";
import { commandFor, findFact, requireFact } from "./read.js";

export interface Change extends Act {
  /** The fact as it was shown to whoever decided. If it reads otherwise by now, the change is refused. */
  seen?: Fact | undefined;
}

export function isAgent({ actor }: { actor: string }): boolean {
  return actor.startsWith("agent:");
}

export function requirePerson(act: Act): void {
  if (!isAgent(act)) return;
  throw new MemtendError(`an agent may not ${act.action} a fact.`, `A person can: memtend ${act.action}`);
}

/** The fact, if it is in one of `states` and this actor may change it. */
export function changeable(store: Store, id: string, change: Change, states: readonly FactState[]): StatedFact {
  const fact = requireFact(store, id);
  const refuse = (cause: string, next: string) =>
    new MemtendError(`cannot ${change.action} fact "${id}": ${cause}.`, next);
  const { seen } = change;
  if (seen && (["subject", "fact", "source"] as const).some((column) => seen[column] !== fact[column])) {
    throw refuse("it has changed since it was shown", `Read it again: ${commandFor(store, "history", id)}`);
  }
  if (fact.state === "held" && isAgent(change)) throw refuse("it is held", "A person decides on it: memtend review");
  const { state } = fact;
  if (states.includes(state)) return fact;

  if (state === "held") throw refuse("it is held", `Release it first: ${commandFor(store, "approve", id)}`);
  if (state === "expired") {
    throw refuse(
      "it has expired",
      `If it still holds, give it a new expiry: ${commandFor(store, "expire --ttl 7d", id)}`,
    );
  }
  const current = onward(store, id).find((each) => !isReplaced(store, each)) ?? fact.superseded_by;
  throw refuse(`it was replaced by "${current}"`, `Use that id, or see the chain: ${commandFor(store, "history", id)}`);
}

/** Changes each fact, and returns them as they are afterwards. If one of them can't be changed, none is. */
export async function changeEach(
  store: Store,
  ids: readonly string[],
  change: Change,
  states: readonly FactState[],
  apply: (fact: StatedFact) => void,
): Promise<StatedFact[]> {
  // Many facts take several transactions, so a refusal must come before the first.
  if (ids.length > 1) store.read(() => ids.forEach((id) => void changeable(store, id, change, states)));
  const rolledBack: StatedFact[] = [];
  await inShortTransactions(store, change, ids.length, (first, last) => {
    for (const id of ids.slice(first, last + 1)) {
      apply(changeable(store, id, change, states));
      if (store.dryRun) rolledBack.push(requireFact(store, id));
    }
  });
  // Read at the end, since the state of a fact midway would cost a walk along all its held successors.
  return store.dryRun ? rolledBack : store.read(() => ids.flatMap((id) => findFact(store, id) ?? []));
}
