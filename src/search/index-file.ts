import { chmodSync, rmSync, statSync } from "node:fs";
import { type Database, openDatabase, type Statement } from "../base/database.js";
import { sqlBlock } from "../base/sql-files.js";

const FORMAT = 1;

const inode = (path: string) => statSync(path, { throwIfNoEntry: false })?.ino;

/** One connection to an index. Any number of processes may share the file. */
export class IndexFile {
  readonly db: Database;
  readonly #inode: number | undefined;
  readonly #statements = new Map<string, Statement>();

  /** With no path, the index is a private one that ends with its connection. */
  constructor(path = "") {
    // Callers wait for the lock themselves, so that they can give up, or stop once another process has done the work.
    this.db = openDatabase(path, { timeout: 100 });
    this.#inode = path ? inode(path) : undefined;
  }

  get isCurrentFormat(): boolean {
    return this.value("PRAGMA user_version") === FORMAT;
  }

  /** Readies the connection, and the file if it is new or of another format. */
  setUp(): void {
    // A power cut may then lose the last commits, which are read from the log again, but leaves the file whole.
    this.db.exec("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 20000000");
    if (this.isCurrentFormat) return;
    if (this.#inode !== undefined) chmodSync(this.db.name, 0o600);
    this.db.exec("PRAGMA journal_mode = WAL");
    this.transact(() => this.isCurrentFormat || this.empty());
  }

  /** Call it inside a transaction. */
  empty(): void {
    this.db.exec(`${sqlBlock("index.sql", "tables")} PRAGMA user_version = ${FORMAT}`);
  }

  prepare<Row = unknown>(sql: string): Statement<Row> {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.db.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement as Statement<Row>;
  }

  column<T>(sql: string, ...parameters: unknown[]): T[] {
    return this.prepare<T>(sql)
      .pluck()
      .all(...parameters);
  }

  value<T>(sql: string, ...parameters: unknown[]): T | undefined {
    return this.prepare<T>(sql)
      .pluck()
      .get(...parameters);
  }

  transact<T>(work: () => T, begin = "BEGIN IMMEDIATE", end = "COMMIT"): T {
    if (this.db.inTransaction) return work();
    this.prepare(begin).run();
    try {
      const result = work();
      this.prepare(end).run();
      return result;
    } finally {
      if (this.db.inTransaction) this.prepare("ROLLBACK").run();
    }
  }

  /** The file was deleted, or another process found it damaged and made a new one. */
  get isGone(): boolean {
    return this.#inode !== undefined && inode(this.db.name) !== this.#inode;
  }

  /** Closes the connection and deletes the file. */
  discard(): void {
    const ours = this.#inode !== undefined && !this.isGone;
    this.db.close();
    if (ours) for (const ending of ["-wal", "-shm", ""]) rmSync(this.db.name + ending, { force: true });
  }
}
