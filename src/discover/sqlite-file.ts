import { accessSync, constants, copyFileSync, existsSync, mkdtempSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type Database, openDatabase } from "../base/database.js";
import { codeOf } from "../base/errors.js";

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * Reads a SQLite file, and leaves it and its folder as they are. A read-write connection would fold in a `-wal` or a
 * journal that it finds; a read-only one leaves behind a `-wal` that it had to create, or can't create it at all.
 */
export async function readSqlite<T>(link: string, work: (db: Database) => T | Promise<T>): Promise<T> {
  const path = realpathSync(link);
  const readonly = existsSync(`${path}-wal`) || existsSync(`${path}-journal`);
  const scratch =
    readonly || (isWritable(path) && isWritable(dirname(path))) ? undefined : mkdtempSync(join(tmpdir(), "memtend-"));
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
