import { type Database, quoteName } from "../base/database.js";
import { maskCredentials } from "../text/credentials.js";
import { bytes } from "../text/figures.js";

const LAST = 5;
const MAX_TEXT = 200;
const MAX_EVENTS = 20;

export interface TableOverview {
  name: string;
  /** Null for a virtual table whose module this SQLite lacks. */
  rows: number | null;
}

/** What any SQLite file can tell of itself. */
export interface Overview {
  file: string;
  tables: TableOverview[];
  /** Its CREATE statements, but for memtend's own. */
  schema: string[];
  /** From its table of changes. A file that has none gives the newest rows of its main table, and no events. */
  changes: { table: string; last: Record<string, string | number | null>[]; events: Record<string, number> } | null;
}

export function overviewOf(db: Database, file: string): Overview {
  const column = (sql: string, ...values: unknown[]) =>
    db
      .prepare<unknown[], string>(sql)
      .pluck()
      .all(...values);
  const tables = column(
    "SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name",
  ).map((name) => ({ name, rows: countRows(db, name) }));
  const schema = column(
    `SELECT iif(sql LIKE '%/* memtend rules */%', 'CREATE VIEW ' || name || ' AS ... (with the rules of memtend)', sql)
     FROM main.sqlite_schema WHERE sql NOT NULL AND name NOT GLOB 'memtend_*' AND name NOT GLOB 'sqlite_*'`,
  ).map(maskCredentials);

  const filled = tables
    .filter(({ rows }) => rows)
    .sort((a, b) => Number(b.name === "memory") - Number(a.name === "memory") || (b.rows ?? 0) - (a.rows ?? 0));
  const eventColumn = (table: string) =>
    column(
      "SELECT name FROM pragma_table_info(?, 'main') WHERE lower(name) IN ('event', 'action', 'operation') ORDER BY lower(name) <> 'event'",
      table,
    )[0];
  const table = (filled.find(({ name }) => eventColumn(name)) ?? filled[0])?.name;
  if (table === undefined) return { file, tables, schema, changes: null };

  const from = `FROM main.${quoteName(table)}`;
  const key = column("SELECT name FROM pragma_table_info(?, 'main') WHERE pk ORDER BY pk", table).map(
    (name) => `${quoteName(name)} DESC`,
  );
  const withoutRowid = column("SELECT name FROM pragma_table_list(?) WHERE wr", table).length > 0;
  const last = db
    .prepare<[], Record<string, unknown>>(
      `SELECT * ${from} ORDER BY ${withoutRowid ? key : "_rowid_ DESC"} LIMIT ${LAST}`,
    )
    .all()
    .map((row) => Object.fromEntries(Object.entries(row).map(([name, value]) => [name, brief(value)])));
  const event = eventColumn(table);
  const counts = event
    ? db
        .prepare<[], [unknown, number]>(
          `SELECT ${quoteName(event)}, count(*) ${from} GROUP BY 1 ORDER BY 2 DESC LIMIT ${MAX_EVENTS}`,
        )
        .raw()
        .all()
    : [];
  return {
    file,
    tables,
    schema,
    changes: { table, last, events: Object.fromEntries(counts.map(([name, count]) => [brief(name), count])) },
  };
}

function countRows(db: Database, table: string): number | null {
  try {
    return db
      .prepare(`SELECT count(*) FROM main.${quoteName(table)}`)
      .pluck()
      .get() as number;
  } catch (error) {
    if (/no such (module|tokenizer)/.test(String(error))) return null;
    throw error;
  }
}

function brief(value: unknown): string | number | null {
  if (Buffer.isBuffer(value)) return `(${bytes(value.length)} of binary data)`;
  if (typeof value !== "string") return value as number | null;
  const masked = maskCredentials(value);
  return masked.length > MAX_TEXT ? `${masked.slice(0, MAX_TEXT)}...` : masked;
}
