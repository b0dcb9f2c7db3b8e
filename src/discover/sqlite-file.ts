import { constants, copyFileSync, existsSync, mkdtempSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Database, openDatabase } from "../base/database.js";
import { codeOf } from "../base/errors.js";
import { canTidyUp, hasJournal } from "../stores/files/sqlite.js";

/** Reads a SQLite file, and leaves it and its folder as they are; if need be, by reading a copy. */
export async function readSqlite<T>(link: string, work: (db: Database) => T | Promise<T>): Promise<T> {
  const path = realpathSync(link);
  const readonly = hasJournal(path);
  const scratch = readonly || canTidyUp(path) ? undefined : mkdtempSync(join(tmpdir(), "memtend-"));
  let db: Database | undefined;
  try {
    if (scratch) copyFileSync(path, join(scratch, "copy.db"), constants.COPYFILE_FICLONE);
    db = openDatabase(scratch ? join(scratch, "copy.db") : path, { readonly, fileMustExist: true });
    return await work(db);
  } finally {
    db?.close();
    if (scratch) rmSync(scratch, { recursive: true, force: true });
  }
}

/** "store" is a file whose table `memory` has ids and facts. */
export async function sqliteShape(path: string): Promise<"store" | "other" | undefined> {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size === 0 || stats.size % 512 !== 0) return undefined;
  try {
    return await readSqlite(path, (db) => {
      const sql = "SELECT count(*) FROM pragma_table_info('memory') WHERE lower(name) IN ('id', 'fact')";
      return db.prepare(sql).pluck().get() === 2 ? "store" : "other";
    });
  } catch (error) {
    if (codeOf(error) === "SQLITE_NOTADB") return undefined;
    throw error;
  }
}

export function sqliteFiles(path: string): string[] {
  return ["", "-wal", "-shm", "-journal"].map((suffix) => path + suffix).filter((file) => existsSync(file));
}
