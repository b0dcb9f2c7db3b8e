import { MemtendError } from "../base/errors.js";
import { prepareWatch, setWatches, type WatchOptions } from "../checks/watch.js";
import { type Alongside, addFact } from "../facts/add.js";
import { saveAnswer } from "../facts/answer.js";
import { approveFacts } from "../facts/approve.js";
import { isAgent } from "../facts/change.js";
import { confirmFacts, expireFacts, snoozeFacts } from "../facts/confirm.js";
import { expiryOf } from "../facts/expiry.js";
import type { FactState } from "../facts/fact.js";
import { isFiltered, type Selection } from "../facts/filter.js";
import { forgetFacts, planForget, revertFact } from "../facts/forget.js";
import { replaceFact } from "../facts/replace.js";
import { currentStates, selectIds } from "../facts/select.js";
import { undoFacts } from "../facts/undo.js";
import type { Act, Store } from "../stores/sqlite/store.js";
import type { Calls } from "./calls.js";
import { checkedKeys } from "./known-keys.js";
import type { CallOptions, Memory, Target } from "./memory.js";

type Write = "add" | "replace" | "confirm" | "approve" | "expire" | "snooze" | "revert" | "forget" | "undo" | "answer";

/** @internal */
export function memoryWrites(calls: Calls): Pick<Memory, Write> {
  const change = <T>(action: string, options: CallOptions, work: (store: Store, act: Act) => T | Promise<T>) =>
    calls.one("write to", options, (store) => work(store, calls.act(action, options)));

  return {
    add: (fact, options = {}) =>
      change("add", options, async (store, act) =>
        addFact(store, checkedKeys("fact", fact), act, await watching(calls, store, fact, act)),
      ),
    replace: (id, fact, options = {}) =>
      change("replace", options, async (store, act) =>
        replaceFact(store, String(id), checkedKeys("fact", fact), act, await watching(calls, store, fact, act)),
      ),
    confirm: (target, options = {}) =>
      change("confirm", options, (store, act) =>
        confirmFacts(store, idsOf(store, target, ["live"]), act, options.evidence),
      ),
    approve: (target, options = {}) =>
      change("approve", options, (store, act) => approveFacts(store, idsOf(store, target, ["held"]), act)),
    expire: (target, expiry, options = {}) =>
      change("expire", options, (store, act) => expireFacts(store, idsOf(store, target), act, expiry ?? {})),
    snooze: (target, options = {}) =>
      change("snooze", options, (store, act) => snoozeFacts(store, idsOf(store, target), act, options.for)),
    revert: (id, options = {}) => change("revert", options, (store, act) => revertFact(store, String(id), act)),

    async forget(target, options = {}) {
      const { consent } = options;
      if (!consent) return change("forget", options, (store, act) => forgetFacts(store, idsOf(store, target), act));
      const { ids, plan } = await change("forget", options, (store, act) => {
        const ids = idsOf(store, target);
        return { ids, plan: planForget(store, ids, act) };
      });
      if (ids.length === 0 || !(await consent(plan))) return { facts: [], cascades: [], blocked: [] };
      return change("forget", options, (store, act) => forgetFacts(store, ids, act, plan));
    },

    undo: (target, options = {}) =>
      change("undo", options, (store, act) => {
        const expiry = expiryOf(store, options);
        const ids = idsOf(store, target, ["trashed"]);
        return undoFacts(store, ids, act, expiry);
      }),

    async answer(fact, answer, options = {}) {
      const there = { ...options, store: fact.store };
      const saved = await change("answer", there, (store, { actor }) => saveAnswer(store, fact, answer, actor));
      return { facts: saved.facts, takeBack: () => calls.one("write to", there, saved.takeBack) };
    },
  };
}

/** Ids that are named stay in, even if the store lacks them, so that a typing error is refused and not passed over. */
function idsOf(store: Store, target: Target, states: readonly FactState[] = currentStates): string[] {
  const selection: Selection =
    typeof target !== "object" || Array.isArray(target)
      ? { ids: [target].flat() as string[] }
      : checkedKeys("target", target as Selection);
  if (!selection.ids || isFiltered(selection)) return selectIds(store, selection, states);
  return [...new Set(selection.ids.map(String))];
}

async function watching(
  calls: Calls,
  store: Store,
  fact: WatchOptions & { source: string },
  act: Act,
): Promise<Alongside | undefined> {
  if (isAgent(act) && (fact.file ?? fact.probe) !== undefined) {
    throw new MemtendError(
      "an agent may not set a watch, which would let a fact confirm itself.",
      "A person can: memtend watch",
    );
  }
  const watch = await prepareWatch(calls.config, fact);
  if (!watch) return undefined;
  return (id, duplicate) => {
    // A repeated fact keeps its first source, so the file that this one names says nothing about it.
    if (duplicate && watch.implied) return;
    setWatches(store, [[id, watch]], act.actor);
    if (watch.warning) calls.defaults.log?.("warning", watch.warning);
  };
}
