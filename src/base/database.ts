import { createRequire } from "node:module";
import type Sqlite from "better-sqlite3";

export type Database = Sqlite.Database;
export type Statement<Row = unknown> = Sqlite.Statement<unknown[], Row>;

let Driver: typeof Sqlite | undefined;

/**
 * Opens a SQLite file. Closing any descriptor of a file drops the process's POSIX locks on it,
 * so a file that is open here must never be opened with `fs` as well; `stat` is safe.
 */
export function openDatabase(path: string, options?: Sqlite.Options): Database {
  Driver ??= createRequire(import.meta.filename)("better-sqlite3") as typeof Sqlite;
  return new Driver(path, options);
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}
