import { copyFileSync, existsSync, mkdirSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Database, quoteName } from "../../base/database.js";
import { codeOf, Exit, MemtendError } from "../../base/errors.js";
import { createFile } from "../files/create.js";
import { BUSY_TIMEOUT, columnsOf, openFile, withFile } from "./database.js";

/** Creates in `to` those of the tables that only `from` has. Returns each table of `from`, with the columns of both. */
function matchTables(db: Database, from: string, to: string, tables: string[]): [string, string][] {
  const definition = db.prepare(`SELECT sql FROM ${from}.sqlite_schema WHERE type = 'table' AND name = ?`).pluck();
  return tables.flatMap((table) => {
    const sql = definition.get(table) as string | undefined;
    if (sql === undefined) return [];
    db.prepare(`CREATE TABLE IF NOT EXISTS ${to}.${table} ${sql.slice(sql.indexOf("("))}`).run();
    const known = columnsOf(db, table, to);
    const shared = columnsOf(db, table, from).filter((column) => known.includes(column));
    return [[table, ["rowid", ...shared.map(quoteName)].join()]];
  });
}

/**
 * Copies rows, and so no deleted text, into a new file. mem0 can't commit while we read, so the first try reads in
 * short steps. If the file changed meanwhile and the copy must be of one instant, the next holds mem0 up throughout.
 */
export async function copyTables(file: string, copy: string, tables: string[], { atOneInstant = true } = {}) {
  mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
  for (const holding of [false, true, false, false]) {
    writeFileSync(copy, "", { mode: 0o600 });
    const db = openFile(copy, false);
    try {
      db.exec("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF");
      db.prepare("ATTACH ? AS live").run(file);
      const version = () => db.pragma("live.data_version", { simple: true });
      if (holding) db.exec("BEGIN");
      const before = version();
      const ended = await copyInSteps(db, tables, performance.now() + (holding ? BUSY_TIMEOUT * 0.6 : Infinity));
      const unchanged = version() === before;
      if (holding) db.exec("COMMIT");
      if (ended && (unchanged || !atOneInstant)) return;
    } finally {
      db.close();
    }
  }
  throw new MemtendError(
    `${file} keeps changing, and is too large to hold still without failing the agent's writes.`,
    "Set `schedule` under [backup] to a time when the agent is idle.",
    Exit.busy,
  );
}

async function copyInSteps(db: Database, tables: string[], deadline: number): Promise<boolean> {
  for (const [table, columns] of matchTables(db, "live", "main", tables)) {
    const step = db.prepare(
      `INSERT OR REPLACE INTO main.${table} (${columns})
       SELECT ${columns} FROM live.${table} WHERE rowid > ? ORDER BY rowid LIMIT 500`,
    );
    for (let done = step.run(-1); done.changes > 0; done = step.run(done.lastInsertRowid)) {
      if (performance.now() > deadline) return false;
      if (!db.inTransaction) await sleep(0);
    }
  }
  return true;
}

export interface Part {
  live: string;
  /** If this is absent, mem0 had not created it yet, and the live tables are emptied. */
  copy: string;
  tables: string[];
  /** For a file that other stores may use too: by the name of a column, the values that make a row this store's. */
  own?: (() => Record<string, Set<string>>) | undefined;
}

/** Gives every live file the rows of its copy in one transaction, so that a connected agent never sees a mix. */
export function restoreTables(all: Part[]): void {
  const parts = all.filter(({ live, copy }) => existsSync(copy) || existsSync(live));
  const files = [...new Set(parts.map(({ live }) => live))];
  if (files[0] === undefined) return;
  for (const file of files) makeUsable(file);
  const owned = parts.map(({ own }) => own?.());
  const restore = (db: Database) => {
    const schemaOf = (file: string) => (file === files[0] ? "main" : `live${files.indexOf(file)}`);
    for (const file of files.slice(1)) db.prepare(`ATTACH ? AS ${schemaOf(file)}`).run(file);
    parts.forEach(({ copy }, at) => {
      db.prepare(`ATTACH ? AS copy${at}`).run(existsSync(copy) ? copy : ":memory:");
    });
    db.exec("PRAGMA secure_delete = ON");
    db.transaction(() => {
      parts.forEach(({ live, tables }, at) => {
        const to = schemaOf(live);
        const own = owned[at];
        if (own) {
          restoreOwnRows(db, `copy${at}`, to, tables, own);
          return;
        }
        for (const table of tables) if (columnsOf(db, table, to).length > 0) db.exec(`DELETE FROM ${to}.${table}`);
        for (const [table, columns] of matchTables(db, `copy${at}`, to, tables)) {
          db.exec(`INSERT INTO ${to}.${table} (${columns}) SELECT ${columns} FROM copy${at}.${table}`);
        }
      });
    }).immediate();
  };
  withFile(files[0], restore, false);
}

/** The rows of others stay as they are, unless the live file has lost all that the copy has: then they come back too. */
function restoreOwnRows(db: Database, from: string, to: string, tables: string[], own: Record<string, Set<string>>) {
  const ownerIn = (table: string) => columnsOf(db, table, to).find((column) => Object.hasOwn(own, column));
  const any = (sql: string) => db.prepare(sql).get() !== undefined;
  const copied = matchTables(db, from, to, tables);
  const lost = !copied.some(([table]) => {
    const owner = ownerIn(table);
    return any(
      `SELECT 1 FROM ${from}.${table} WHERE (rowid, ${owner}) IN (SELECT rowid, ${owner} FROM ${to}.${table})`,
    );
  });
  db.function("is_own", (column, value) => Number(own[column as string]?.has(value as string) ?? false));
  const isOwn = (table: string) => `is_own('${ownerIn(table)}', ${ownerIn(table)})`;
  for (const table of tables.filter(ownerIn)) db.exec(`DELETE FROM ${to}.${table} WHERE ${isOwn(table)}`);
  for (const [table, columns] of copied) {
    const rows = `FROM ${from}.${table} WHERE ${lost || isOwn(table)}`;
    // Where a later row has taken one of their numbers, all are numbered anew, which keeps their order.
    const key = db.prepare("SELECT name FROM pragma_table_info(?, ?) WHERE pk AND type = 'INTEGER'").pluck();
    const numbers = ["rowid", ...(key.all(table, to) as string[]).map(quoteName)];
    const taken = any(`SELECT 1 ${rows} AND rowid IN (SELECT rowid FROM ${to}.${table})`);
    const kept = columns.split(",").filter((column) => !taken || !numbers.includes(column));
    db.exec(`INSERT INTO ${to}.${table} (${kept}) SELECT ${kept} ${rows} ORDER BY rowid`);
  }
}

/** A damaged file is emptied where it is, which keeps its owner and mode; its bytes stay beside it. */
function makeUsable(file: string): void {
  if (existsSync(file)) {
    try {
      if (withFile(file, (db) => db.pragma("quick_check", { simple: true }), false) === "ok") return;
    } catch (error) {
      if (!/^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error))) throw error;
    }
    copyFileSync(file, `${file}.damaged`);
    truncateSync(file);
  } else createFile(file);
  for (const suffix of ["-journal", "-wal", "-shm"]) rmSync(file + suffix, { force: true });
}
