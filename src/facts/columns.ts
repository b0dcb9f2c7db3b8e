import { quoteName, quoteText } from "../base/database.js";
import type { Store } from "../stores/sqlite/store.js";
import { findLabelled, maskCredentials } from "../text/credentials.js";

/** The values in the columns that you have added. A BLOB or an embedding is given as its size: "[1536 bytes]". */
export type Columns = Record<string, string | number | null>;

/** Sets the user's columns apart in a row, whatever they are called. */
const MARK = "+";
const SAFE = Number.MAX_SAFE_INTEGER;

function selectList(store: Store, trashed: boolean): string {
  const item = (name: string) => {
    const value = trashed
      ? `(SELECT v.value FROM memtend_trash_value AS v WHERE v.trash = m.seq AND v.name = ${quoteText(name)})`
      : `m.${quoteName(name)}`;
    const bulky = /embedding|vector/i.test(name) ? `AND length(${value}) < 256` : "";
    return `, CASE
      WHEN typeof(${value}) = 'integer' AND ${value} NOT BETWEEN -${SAFE} AND ${SAFE} THEN CAST(${value} AS TEXT)
      WHEN typeof(${value}) <> 'blob' ${bulky} THEN ${value}
      ELSE '[' || length(${value}) || ' bytes]' END AS ${quoteName(MARK + name)}`;
  };
  return store.extraColumns().map(item).join("");
}

const known = new WeakMap<Store, { version: unknown; list: string }>();

/** What to append to a select list on `m`, for {@link toColumns}. The agent may alter its table at any time. */
export function selectColumns(store: Store, trashed: boolean): string {
  if (trashed) return selectList(store, true);
  const version = store.value("PRAGMA main.schema_version");
  let entry = known.get(store);
  if (!entry || entry.version !== version) {
    entry = { version, list: selectList(store, false) };
    known.set(store, entry);
  }
  return entry.list;
}

/** Undefined if the table has no extra column. */
export function toColumns(row: object): Columns | undefined {
  const names = Object.keys(row).filter((key) => key.startsWith(MARK));
  if (names.length === 0) return undefined;
  return Object.fromEntries(names.map((key) => [key.slice(1), masked(key.slice(1), (row as Columns)[key] ?? null)]));
}

/** A column's name labels its value: "hunter22" is a credential under `db_password`. */
function masked(name: string, value: string | number | bigint | null): string | number | null {
  if (value === null) return null;
  const text = String(value);
  if (findLabelled(name, /\S+/.exec(text)?.[0] ?? "")) return "[masked]";
  return typeof value === "string" ? maskCredentials(value) : Number(value);
}
