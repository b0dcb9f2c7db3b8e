import { usageError } from "../base/errors.js";
import { parseAge, stamp } from "../base/time.js";
import { caselessGlob } from "../stores/sqlite/rules.js";
import type { Store } from "../stores/sqlite/store.js";
import { dateText } from "./expiry.js";
import { type FactState, factStates } from "./fact.js";

/** A fact must match all that is given. */
export interface Filter {
  /** In any letter case; `*` matches anything. */
  subject?: string | undefined;
  /** In any letter case; `*` matches anything. */
  source?: string | undefined;
  /** "all" is every state but "trashed". */
  state?: FactState | "all" | undefined;
  /** Created at or after this date, or within this length of time, such as "2d". */
  since?: string | Date | undefined;
  /** Created before this date, or longer ago than this. */
  before?: string | Date | undefined;
}

/** Facts by id, by a filter, or those of the ids that match the filter. */
export interface Selection extends Filter {
  ids?: readonly string[] | undefined;
}

export function isFiltered({ subject, source, state, since, before }: Filter): boolean {
  return [subject, source, state, since, before].some((part) => part !== undefined);
}

/**
 * The filter as a table and a condition on its alias `m`, and an expression for the state.
 * `states` apply if it names none; an empty list stands for all.
 * @internal
 */
export function filterSql(store: Store, filter: Filter, states: readonly FactState[]) {
  const conditions = ["1"];
  const values: Record<string, string> = {};
  for (const column of ["subject", "source"] as const) {
    if (filter[column] === undefined) continue;
    conditions.push(`coalesce(CAST(m.${column} AS TEXT), '') GLOB :${column}`);
    values[column] = caselessGlob(filter[column]);
  }
  for (const [bound, operator] of Object.entries({ since: ">=", before: "<" })) {
    const typed = filter[bound as "since" | "before"];
    if (typed === undefined) continue;
    conditions.push(`{instant m.created_at} ${operator} julianday(:${bound})`);
    values[bound] = momentOf(store, bound, dateText(typed));
  }

  const wanted = filter.state === undefined ? states : filter.state === "all" ? [] : [knownState(filter.state)];
  const trashed = wanted.includes("trashed");
  const onlyLive = String(wanted) === "live";
  if (onlyLive) conditions.push("{live m}");
  else if (!trashed && wanted.length > 0) conditions.push(`{state m} IN (${wanted.map((state) => `'${state}'`)})`);
  return {
    table: trashed ? "memtend_trash" : "memory",
    state: trashed ? "'trashed'" : onlyLive ? "'live'" : "{state m}",
    where: conditions.join(" AND "),
    values,
  };
}

function knownState(state: FactState): FactState {
  if (factStates.includes(state)) return state;
  throw usageError(`there is no state "${state}".`, `Use one of: ${factStates.join(", ")}, all`);
}

function momentOf(store: Store, option: string, typed: string): string {
  const ago = parseAge(typed);
  const moment =
    ago === undefined
      ? store.value<string | null>("SELECT datetime({instant :typed})", { typed })
      : stamp(Date.now() - ago);
  if (moment) return moment;
  throw usageError(
    `--${option} "${typed}" is neither a date nor a length of time.`,
    "Write it as 2030-01-31, 2030-01-31T09:00+05:30, 90min, 12h, 7d or 6mo.",
  );
}
