import { quoteName } from "../base/database.js";
import { MemtendError, messageOf } from "../base/errors.js";
import { sqlBlock } from "../base/sql-files.js";
import { clearForgotten, noteForgotten } from "../state/forgotten.js";
import { withState } from "../state/state.js";
import { inShortTransactions } from "../stores/sqlite/short-transactions.js";
import type { Store } from "../stores/sqlite/store.js";
import { countAnswer } from "./answered.js";
import { displacedBy, isPending, isReplaced, withPredecessors } from "./chain.js";
import { type Change, changeable } from "./change.js";
import type { Forgetting, StatedFact } from "./fact.js";
import { commandFor, hasFact, requireFact } from "./read.js";
import { Trash } from "./trash.js";

const anyState = ["live", "held", "expired", "replaced"] as const;

/**
 * What leaves with a fact, oldest first. A current fact takes all that it replaced, or the last of those would be
 * current again. A replaced fact, or a held one that has displaced nothing yet, goes alone.
 */
function leavingWith(store: Store, id: string): string[] {
  return isPending(store, id) || isReplaced(store, id) ? [id] : withPredecessors(store, id);
}

export function planForget(store: Store, ids: readonly string[], change: Change): Forgetting {
  return store.read(() => {
    const leaving = new Set<string>();
    for (const id of ids) {
      if (leaving.has(id)) continue;
      changeable(store, id, change, anyState);
      for (const each of leavingWith(store, id)) leaving.add(each);
    }
    const facts = [...leaving].map((id) => requireFact(store, id));
    return { facts, cascades: cascades(store, [...leaving]), blocked: [] };
  });
}

function cascades(store: Store, ids: string[]): Forgetting["cascades"] {
  const keys = store.prepare<{ table: string; column: string; target: string }>(
    sqlBlock("facts.sql", "cascading_keys"),
  );
  return keys.all().flatMap(({ table, column, target }) => {
    const rows = store.value<number>(
      `SELECT count(*) FROM ${quoteName(table)} WHERE ${quoteName(column)} IN (
         SELECT ${quoteName(target)} FROM memory WHERE id IN (SELECT value FROM json_each(?)))`,
      JSON.stringify(ids),
    );
    return rows ? [{ table, rows }] : [];
  });
}

/** Moves facts to the trash, each chain whole or not at all. */
export async function forgetFacts(
  store: Store,
  ids: readonly string[],
  change: Change,
  plan = planForget(store, ids, change),
): Promise<Forgetting> {
  const shown = new Map(plan.facts.map((fact) => [fact.id, fact]));
  const planned = [...shown.keys()];
  // Noted first: after a crash, a restore must not bring back what had already gone.
  if (!store.dryRun) withState(store.config, (state) => noteForgotten(state, store.name, planned));
  const trash = new Trash(store);
  const batch = newBatch(store);
  const moved = new Map<string, StatedFact[]>();
  const blocked: Forgetting["blocked"] = [];
  const forgetOne = (id: string) => {
    moved.delete(id);
    if (!hasFact(store, id)) return;
    changeable(store, id, { seen: shown.get(id), ...change }, anyState);
    countAnswer(store, id, change, ids.length);
    const leaving = leavingWith(store, id).map((each) => requireFact(store, each));
    for (const fact of leaving) trash.moveFact(fact.id, "forgotten", batch);
    moved.set(id, leaving);
  };
  try {
    await inShortTransactions(
      store,
      change,
      ids.length,
      (first, last) => ids.slice(first, last + 1).forEach(forgetOne),
      {
        skip(index, error) {
          blocked.push({ id: ids[index] as string, cause: messageOf(error) });
          moved.delete(ids[index] as string);
        },
      },
    );
  } finally {
    if (!store.dryRun) correctNotes(store, planned, [...moved.values()].flat());
  }
  const facts = [...new Map([...moved.values()].flat().map((fact) => [fact.id, fact])).values()];
  return { facts, cascades: plan.cascades, blocked };
}

/** The plan may have been blocked, or overtaken by another writer. */
function correctNotes(store: Store, planned: string[], moved: StatedFact[]): void {
  const present = (id: string) => hasFact(store, id);
  const noted = new Set(planned);
  const stayed = planned.filter(present);
  const unplanned = moved.map(({ id }) => id).filter((id) => !noted.has(id) && !present(id));
  if (stayed.length + unplanned.length === 0) return;
  withState(store.config, (state) => {
    clearForgotten(state, store.name, stayed);
    noteForgotten(state, store.name, unplanned);
  });
}

function newBatch(store: Store): string {
  return store.value<string>("SELECT lower(hex(randomblob(8)))") as string;
}

/** Moves a correction to the trash, so that what it replaced holds again. Returns those facts. */
export function revertFact(store: Store, id: string, change: Change): StatedFact[] {
  const trash = new Trash(store);
  return store.write(change, () => {
    changeable(store, id, change, ["live", "held", "expired"]);
    const earlier = displacedBy(store, id);
    if (earlier.length === 0) {
      throw new MemtendError(
        `cannot revert fact "${id}": the store has no fact that it replaced.`,
        `To remove it: ${commandFor(store, "forget", id)}`,
      );
    }
    countAnswer(store, id, change);
    trash.moveFact(id, "forgotten", newBatch(store));
    return earlier.map((each) => requireFact(store, each));
  });
}
