import { MemtendError } from "../base/errors.js";
import { pastedCommand } from "../config/pasted-command.js";
import type { Store } from "../stores/sqlite/store.js";
import { type FactRow, type FactState, type StatedFact, selectFact, toFact } from "./fact.js";

export type StatedRow = FactRow & { state: FactState };

export function toStatedFact(store: Store, row: StatedRow): StatedFact {
  return Object.assign(toFact(store, row), { state: row.state });
}

export function findFact(store: Store, id: string): StatedFact | undefined {
  const byId = `SELECT ${selectFact(store)}, {state m} AS state FROM memory AS m WHERE m.id = ?`;
  const row = store.prepare<StatedRow>(byId).get(id);
  return row && toStatedFact(store, row);
}

export function hasFact(store: Store, id: string): boolean {
  return store.value("SELECT 1 FROM memory WHERE id = ?", id) === 1;
}

export function requireFact(store: Store, id: string): StatedFact {
  const fact = findFact(store, id);
  if (fact) return fact;
  throw noSuchFact(store, id);
}

export function noSuchFact(store: Store, id: string): MemtendError {
  if (store.value("SELECT 1 FROM memtend_trash WHERE id = ?", id)) {
    return new MemtendError(`fact "${id}" is in the trash.`, `Bring it back first: ${commandFor(store, "undo", id)}`);
  }
  return new MemtendError(
    `there is no fact "${id}" in store "${store.name}".`,
    `See the ids${store.config.stores.length > 1 ? ", and name another store with --store" : ""}: memtend list --state all`,
  );
}

/** The command that an error offers as the next step. */
export function commandFor(store: Store, verb: string, id: string): string {
  return pastedCommand(store.config, store.name, verb.split(" "), [id]);
}
