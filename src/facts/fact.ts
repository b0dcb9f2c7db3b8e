import type { Store } from "../stores/sqlite/store.js";
import { maskCredentials, maskFact } from "../text/credentials.js";
import { type Columns, selectColumns, toColumns } from "./columns.js";

/** Credentials are masked. Dates are UTC `YYYY-MM-DD HH:MM:SS`, or as written if they can't be read. */
export interface Fact {
  id: string;
  subject: string;
  fact: string;
  source: string;
  created_at: string | null;
  confirmed_at: string | null;
  expires_at: string | null;
  superseded_by: string | null;
  /** The store's name in the config. */
  store: string;
  /** Only if you have added columns to the table. */
  columns?: Columns;
}

export const factStates = ["live", "held", "expired", "replaced", "trashed"] as const;
export type FactState = (typeof factStates)[number];

export interface StatedFact extends Fact {
  state: FactState;
}

/** What {@link selectFact} selects. */
export type FactRow = Omit<Fact, "store" | "columns">;

const OWN_COLUMNS = selectOwn("m");

/** The select list that reads the row `m` of `memory`, or of the trash, for {@link toFact}. @internal */
export function selectFact(store: Store, table = "memory"): string {
  return OWN_COLUMNS + selectColumns(store, table !== "memory");
}

function selectOwn(table: string): string {
  const text = (column: string) => `coalesce(CAST(${table}.${column} AS TEXT), '') AS ${column}`;
  const date = (column: string) =>
    `coalesce(datetime({instant ${table}.${column}}), CAST(${table}.${column} AS TEXT)) AS ${column}`;
  const expires = `${table}.expires_at`;
  return `${["id", "subject", "fact", "source"].map(text)}, ${date("created_at")}, ${date("confirmed_at")},
    CASE WHEN ${expires} IS NOT NULL
      THEN coalesce(${lastSecond(expires)}, iif({unreadable ${expires}}, CAST(${expires} AS TEXT), NULL)) END AS expires_at,
    CAST(${table}.superseded_by AS TEXT) AS superseded_by`;
}

/** An expiry as a stamp. A bare date gives the last second of its day, so that it still shows that day. */
export function lastSecond(expiry: string): string {
  return `iif({expiry ${expiry}} > {instant ${expiry}}, date({instant ${expiry}}) || ' 23:59:59', datetime({instant ${expiry}}))`;
}

export function toFact(store: { name: string }, row: FactRow): Fact {
  const columns = toColumns(row);
  return {
    id: row.id,
    subject: maskCredentials(row.subject),
    fact: maskFact(row.subject, row.fact),
    source: maskCredentials(row.source),
    created_at: maskDate(row.created_at),
    confirmed_at: maskDate(row.confirmed_at),
    expires_at: maskDate(row.expires_at),
    superseded_by: row.superseded_by,
    store: store.name,
    ...(columns && { columns }),
  };
}

/** An insert with its values out of order can leave any text in a date column. */
function maskDate(date: string | null): string | null {
  return date === null || /^[\d :-]{0,19}$/.test(date) ? date : maskCredentials(date);
}

/** Only the table's columns and the store: a fact as `--json` prints it. */
export function plainFact(from: Fact): Columns {
  const { id, subject, fact, source, created_at, confirmed_at, expires_at, superseded_by, store } = from;
  return { id, subject, fact, source, created_at, confirmed_at, expires_at, superseded_by, ...from.columns, store };
}

export interface Forgetting {
  /** What goes to the trash, each in the state that it had. */
  facts: StatedFact[];
  /** The rows of your own tables that their foreign keys delete too. The trash doesn't keep these. */
  cascades: { table: string; rows: number }[];
  /** The facts that your own foreign key or trigger kept. */
  blocked: { id: string; cause: string }[];
}
