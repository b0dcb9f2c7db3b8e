import { type Database, quoteName } from "../../base/database.js";

// Makes the tables of `main` equal to those of the attached `source`, touching only the rows that differ.

/** A table that both sides define alike. */
export class SharedTable {
  readonly #db: Database;
  readonly #name: string;
  readonly #key: string[];
  readonly #columns: string[];
  /** The rowids have to be carried over: a full-text index, for one, refers to them. */
  readonly #hiddenKey: boolean;
  readonly #copiesWhole: boolean;

  constructor(db: Database, name: string) {
    const columns = db
      .prepare<[string], { name: string; pk: number; hidden: number }>("SELECT * FROM pragma_table_xinfo(?, 'source')")
      .all(name);
    const withoutRowid = db.prepare("SELECT wr FROM pragma_table_list(?) WHERE schema = 'source'").pluck().get(name);
    const rowid = ["rowid", "_rowid_", "oid"].find((alias) => !columns.some((c) => c.name.toLowerCase() === alias));
    const indexed = db.prepare("SELECT 1 FROM pragma_index_list(?, 'source')").get(name) !== undefined;
    this.#db = db;
    this.#name = quoteName(name);
    this.#columns = columns.filter(({ hidden }) => !hidden).map((column) => quoteName(column.name));
    this.#hiddenKey = !withoutRowid;
    this.#key = withoutRowid ? columns.filter(({ pk }) => pk).map((c) => quoteName(c.name)) : [rowid ?? "rowid"];
    this.#copiesWhole = indexed && this.#columns.length === columns.length;
  }

  /** Notes which rows differ, and returns how many. */
  compare(): { stale: number; fresh: number } {
    const key = this.#key.join(", ");
    const sameKey = this.#key.map((column) => `b.${column} = a.${column}`).join(" AND ");
    const sameValues = `(${this.#columns.map((column) => `b.${column} COLLATE BINARY`)}) IS (${this.#columns.map((column) => `a.${column}`)})`;
    this.#db.exec(`
      DROP TABLE IF EXISTS temp.memtend_stale; DROP TABLE IF EXISTS temp.memtend_fresh;
      CREATE TEMP TABLE memtend_stale AS SELECT ${key} FROM main.${this.#name} AS a
      WHERE NOT EXISTS (SELECT 1 FROM source.${this.#name} AS b WHERE ${sameKey} AND ${sameValues});
      CREATE TEMP TABLE memtend_fresh AS SELECT ${key} FROM source.${this.#name} WHERE (${key}) IN temp.memtend_stale`);
    const stale = this.#count("temp.memtend_stale");
    const fresh = this.#count(`source.${this.#name}`) - this.#count(`main.${this.#name}`) + stale;
    if (fresh > this.#count("temp.memtend_fresh")) {
      this.#db.exec(`INSERT INTO temp.memtend_fresh SELECT ${key} FROM source.${this.#name} AS a NOT INDEXED
        WHERE NOT EXISTS (SELECT 1 FROM main.${this.#name} AS b WHERE ${sameKey})`);
    }
    return { stale, fresh };
  }

  /** After {@link compare}: the rows that only one side has, as the end of a SELECT. */
  only(side: "main" | "source"): string {
    const list = side === "main" ? "temp.memtend_stale" : "temp.memtend_fresh";
    return `${side}.${this.#name} WHERE (${this.#key.join(", ")}) IN ${list}`;
  }

  /** After {@link compare}: makes the rows equal. Triggers and foreign keys must be off. */
  equalise(): void {
    if (this.#count("temp.memtend_fresh") > this.#count(`source.${this.#name}`) / 4) {
      this.#db.exec(`DELETE FROM main.${this.#name}`);
      this.fill();
    } else this.#db.exec(`DELETE FROM ${this.only("main")}; ${this.#insert(this.only("source"))}`);
  }

  /** Fills the empty table. */
  fill(): void {
    const from = `source.${this.#name}`;
    // Given just this statement, SQLite copies the b-trees as they are. It keeps the rowids if there is an index.
    this.#db.exec(this.#copiesWhole ? `INSERT INTO main.${this.#name} SELECT * FROM ${from}` : this.#insert(from));
  }

  #insert(from: string): string {
    const columns = [...(this.#hiddenKey ? this.#key : []), ...this.#columns].join(", ");
    return `INSERT INTO main.${this.#name} (${columns}) SELECT ${columns} FROM ${from}`;
  }

  #count(table: string): number {
    return this.#db.prepare<[], number>(`SELECT count(*) FROM ${table}`).pluck().get() ?? 0;
  }
}
