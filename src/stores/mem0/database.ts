import { existsSync } from "node:fs";
import { type Database, openDatabase } from "../../base/database.js";
import { SECOND } from "../../base/time.js";
import { canTidyUp, hasJournal } from "../files/sqlite.js";

/** The tables that mem0 keeps in a file of each kind. Any others there are the agent's, and are left alone. */
export const VECTOR_TABLES = ["vectors", "memory_migrations", "points"];
export const HISTORY_TABLES = ["memory_history", "history", "messages"];

/** How long mem0 waits for a lock before its call fails. We wait as long for it. */
export const BUSY_TIMEOUT = 5 * SECOND;

export function openFile(file: string, reading = true): Database {
  const readonly = reading && (hasJournal(file) || !canTidyUp(file));
  return openDatabase(file, { readonly, fileMustExist: true, timeout: BUSY_TIMEOUT });
}

export function withFile<T>(file: string, work: (db: Database) => T, reading = true): T {
  const db = openFile(file, reading);
  try {
    return work(db);
  } finally {
    db.close();
  }
}

export function columnsOf(db: Database, table: string, schema = "main"): string[] {
  return db.prepare("SELECT name FROM pragma_table_info(?, ?)").pluck().all(table, schema) as string[];
}

/**
 * Deletes through `work`, then rewrites the file, since mem0 leaves deleted text in its unused space.
 * Returns whether any row went. A file that is absent holds nothing.
 */
export function scrubFile(file: string, always: boolean, work: (db: Database) => void): boolean {
  if (!existsSync(file)) return false;
  const scrub = (db: Database) => {
    db.pragma("secure_delete = ON");
    db.transaction(work).immediate(db);
    const changed = db.prepare("SELECT total_changes() > 0").pluck().get() === 1;
    if (changed || always) db.exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
    return changed;
  };
  return withFile(file, scrub, false);
}
