import { usageError } from "../base/errors.js";
import type { Store } from "../stores/sqlite/store.js";
import type { FactState } from "./fact.js";
import { filterSql, isFiltered, type Selection } from "./filter.js";

/** What a filter covers unless it names a state. */
export const currentStates: readonly FactState[] = ["live", "held"];

/**
 * The ids that a selection means in this store. A filter without a state covers `states`. A fact named by id may be
 * in any state, though in the trash only if `states` says so; ids that this store lacks are left out.
 */
export function selectIds(store: Store, selection: Selection, states = currentStates): string[] {
  const { ids } = selection;
  if (!ids && !isFiltered(selection)) {
    throw usageError("no fact was named.", "Give ids, or a filter such as --subject or --source.");
  }
  const { table, where, values } = filterSql(store, selection, ids && !states.includes("trashed") ? [] : states);
  const named = ids ? "m.id IN (SELECT value FROM json_each(:ids))" : "m.id IS NOT NULL";
  const found = store.column<string>(
    `SELECT DISTINCT CAST(m.id AS TEXT) FROM ${table} AS m WHERE ${named} AND ${where}`,
    ids ? { ...values, ids: JSON.stringify(ids.map(String)) } : values,
  );
  if (!ids) return found;
  const present = new Set(found);
  return [...new Set(ids.map(String))].filter((id) => present.has(id));
}
