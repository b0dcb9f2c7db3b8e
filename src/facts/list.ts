import type { Store } from "../stores/sqlite/store.js";
import { type StatedFact, selectFact } from "./fact.js";
import { type Filter, filterSql, isFiltered } from "./filter.js";
import { type StatedRow, toStatedFact } from "./read.js";
import { currentStates } from "./select.js";

const PAGE = 1000;

/** The facts that match, in the table's order. No lock is kept between pages, so a slow reader delays no writer. */
export function* listFacts(store: Store, filter: Filter): Generator<StatedFact[]> {
  const { table, state, where, values } = filterSql(store, filter, isFiltered(filter) ? currentStates : ["live"]);
  const key = `m.${table === "memory" ? store.rowKey() : "seq"}`;
  const page = (start: string) =>
    store.db
      .prepare<object, StatedRow & { key: unknown }>(
        store.expand(
          `SELECT ${key} AS key, ${selectFact(store, table)}, ${state} AS state FROM ${table} AS m
           WHERE ${start} AND ${where} ORDER BY ${key} LIMIT ${PAGE}`,
        ),
      )
      .safeIntegers();
  let next: ReturnType<typeof page> | undefined;
  let rows = page("1").all(values);
  for (;;) {
    yield rows.map((row) => toStatedFact(store, row));
    if (rows.length < PAGE) return;
    next ??= page(`${key} > :after`);
    rows = next.all({ ...values, after: rows.at(-1)?.key });
  }
}
