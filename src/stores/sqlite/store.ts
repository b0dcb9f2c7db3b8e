import { userInfo } from "node:os";
import type { Database, Statement } from "../../base/database.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { expandRules } from "./rules.js";

export const factColumns = [
  "id",
  "subject",
  "fact",
  "source",
  "created_at",
  "confirmed_at",
  "expires_at",
  "superseded_by",
] as const;

/** The bits of `memtend_log.changed`. */
export const Changed = {
  subject: 1,
  fact: 2,
  source: 4,
  created_at: 8,
  confirmed_at: 16,
  expires_at: 32,
  superseded_by: 64,
} as const;

/** Who makes a change, and with which command. It is written beside each log row that the change causes. */
export interface Act {
  /** "user:NAME", "agent:CLIENT", "check:NAME" or "memtend". */
  actor: string;
  action: string;
}

export function person(): string {
  try {
    return `user:${process.env.SUDO_USER || process.env.USER || process.env.LOGNAME || userInfo().username}`;
  } catch {
    // A container's user may have no entry in /etc/passwd.
    return `user:uid-${process.getuid?.()}`;
  }
}

/** One open `memory` table with memtend's objects beside it. */
export class Store {
  readonly db: Database;
  readonly config: Config;
  readonly entry: StoreConfig;
  /** In a dry run every write is rolled back. */
  readonly dryRun: boolean;
  /** The source patterns that the rules use. */
  untrusted: readonly string[];
  readonly #closers: (() => void)[] = [];
  readonly #statements = new Map<string, Statement>();

  constructor(db: Database, config: Config, entry: StoreConfig, dryRun: boolean) {
    this.db = db;
    this.config = config;
    this.entry = entry;
    this.dryRun = dryRun;
    this.untrusted = config.trust.untrusted;
  }

  get name(): string {
    return this.entry.name;
  }

  /** The statement with its `{rule argument}` parts filled in. */
  expand(sql: string): string {
    return expandRules(sql, this.untrusted);
  }

  /** Prepared once, with rules expanded. Callers share it, so leave its modes (`pluck`, `raw`) as they are. */
  prepare<Row = unknown>(sql: string): Statement<Row> {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.db.prepare(this.expand(sql));
      this.#statements.set(sql, statement);
    }
    return statement as Statement<Row>;
  }

  /** The first column of every row. */
  column<T>(sql: string, ...parameters: unknown[]): T[] {
    return this.prepare<Record<string, T>>(sql)
      .all(...parameters)
      .map((row) => Object.values(row)[0] as T);
  }

  /** The first column of the first row. */
  value<T>(sql: string, ...parameters: unknown[]): T | undefined {
    const row = this.prepare<Record<string, T>>(sql).get(...parameters);
    return row && Object.values(row)[0];
  }

  /** Several reads of one moment's contents. */
  read<T>(work: () => T): T {
    return this.db.transaction(work).deferred();
  }

  /** One short `BEGIN IMMEDIATE` transaction, or part of the one that is open. */
  transact<T>(work: () => T): T {
    if (this.db.inTransaction) return work();
    this.prepare("BEGIN IMMEDIATE").run();
    try {
      const result = work();
      if (!this.dryRun) this.prepare("COMMIT").run();
      return result;
    } finally {
      if (this.db.inTransaction) this.prepare("ROLLBACK").run();
    }
  }

  /** A transaction that changes facts. */
  write<T>(act: Act, work: () => T): T {
    return this.transact(() => {
      const before = this.logHead();
      const result = work();
      this.prepare("UPDATE memtend_log SET actor = ?, action = ? WHERE seq > ? AND actor IS NULL").run(
        act.actor,
        act.action,
        before,
      );
      return result;
    });
  }

  /** Adds an event that no trigger sees: a hold, a release or an approval. */
  logEvent(id: string, event: "hold" | "release" | "approve", reason: string | null = null): void {
    this.prepare("INSERT INTO memtend_log (id, event, other) VALUES (?, ?, ?)").run(id, event, reason);
  }

  logHead(): number {
    return this.value<number>("SELECT max(seq) FROM memtend_log") ?? 0;
  }

  meta<T extends string | number>(key: string): T | undefined {
    return this.value<T>("SELECT value FROM memtend_meta WHERE key = ?", key);
  }

  setMeta(key: string, value: string | number): void {
    this.prepare("REPLACE INTO memtend_meta VALUES (?, ?)").run(key, Number.isInteger(value) ? BigInt(value) : value);
  }

  /** Tells whatever follows the log, such as the search index, to start again. */
  renewEpoch(): void {
    this.db.exec("REPLACE INTO memtend_meta VALUES ('epoch', lower(hex(randomblob(8))))");
  }

  /** The columns of `memory` that can be written, in order. */
  columns(): string[] {
    return this.column<string>("SELECT name FROM pragma_table_info('memory', 'main')");
  }

  /** The columns that the user has added. */
  extraColumns(): string[] {
    return this.columns().filter((name) => !factColumns.some((own) => own === name.toLowerCase()));
  }

  /** What finds one row of `memory` fastest, and finds a row whose id is NULL too. */
  rowKey(): "rowid" | "id" {
    return this.value("SELECT wr FROM pragma_table_list('memory') WHERE schema = 'main'") ? "id" : "rowid";
  }

  /** The user's other tables that have a foreign key into `memory`. */
  referringTables(): string[] {
    return this.column<string>(
      `SELECT DISTINCT t.name FROM main.sqlite_schema AS t, pragma_foreign_key_list(t.name, 'main') AS k
       WHERE t.type = 'table' AND k."table" = 'memory' COLLATE NOCASE AND t.name <> 'memory' COLLATE NOCASE`,
    );
  }

  schemaVersion(): number {
    return this.value<number>("PRAGMA main.schema_version") ?? 0;
  }

  /** `work` runs when the store is closed, while it can still be used; the latest first. */
  onClose(work: () => void): void {
    this.#closers.unshift(work);
  }

  close(): void {
    try {
      for (const work of this.#closers.splice(0)) work();
    } finally {
      this.db.close();
    }
  }
}
