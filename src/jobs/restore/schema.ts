import { type Database, quoteName } from "../../base/database.js";
import { SharedTable } from "./tables.js";

// Gives `main` the schema of the attached `source`, inside the caller's transaction.

interface SchemaObject {
  type: "table" | "virtual" | "index" | "view" | "trigger";
  name: string;
  owner: string;
  sql: string;
}

function objectsOf(db: Database, side: "main" | "source"): SchemaObject[] {
  return db
    .prepare<[], SchemaObject>(
      `SELECT iif(type = 'table' AND NOT coalesce(rootpage, 0), 'virtual', type) AS type, name, tbl_name AS owner, sql
       FROM ${side}.sqlite_schema WHERE sql IS NOT NULL AND name NOT GLOB 'sqlite_*' ORDER BY rowid`,
    )
    .all();
}

const isOurs = ({ name }: SchemaObject) => name.startsWith("memtend_");

/** How the two schemas differ. */
export class Schemas {
  readonly #db: Database;
  readonly #main: SchemaObject[];
  readonly #source: SchemaObject[];

  constructor(db: Database) {
    this.#db = db;
    this.#main = objectsOf(db, "main");
    this.#source = objectsOf(db, "source");
  }

  /** Both sides define this table alike. */
  shares(name: string): boolean {
    const [here, there] = [this.#main, this.#source].map((side) =>
      side.find((o) => o.type === "table" && sameName(o, name)),
    );
    return here !== undefined && here.sql === there?.sql;
  }

  /** The user's tables beside `memory`, on either side. */
  userTables(): string[] {
    const tables = [...this.#source, ...this.#main].filter(
      (o) => o.type === "table" && !isOurs(o) && !sameName(o, "memory"),
    );
    return [...new Set(tables.map(({ name }) => name))];
  }

  /** memtend's tables in the backup. */
  ourTables(): string[] {
    return this.#source.filter((o) => o.type === "table" && isOurs(o)).map(({ name }) => name);
  }

  /**
   * Drops the triggers and views, and the indexes that the backup lacks. Each table gets its own rows back, so a
   * trigger that fired would do its work twice.
   */
  disarm(): void {
    for (const object of this.#main.toReversed()) {
      const { type, name } = object;
      if (type === "trigger" || type === "view" || (type === "index" && !has(this.#source, object))) {
        this.#db.exec(`DROP ${type} IF EXISTS main.${quoteName(name)}`);
      }
    }
    const virtual = this.#main.filter((object) => object.type === "virtual" && !has(this.#source, object));
    this.#editSchema(virtual, "DELETE FROM main.sqlite_schema WHERE type = 'table' AND name = :name");
  }

  drop(name: string): void {
    this.#db.exec(`DROP TABLE IF EXISTS main.${quoteName(name)}`);
  }

  /** Creates a table as the backup has it, with its indexes and no rows. Returns false if the backup has none. */
  create(name: string): boolean {
    const objects = this.#source.filter(
      ({ type, owner }) => (type === "table" || type === "index") && owner.toLowerCase() === name.toLowerCase(),
    );
    for (const { sql } of objects) this.#db.prepare(sql).run();
    return objects.length > 0;
  }

  /** Gives these tables the backup's definition and rows. */
  restoreTables(names: string[]): void {
    const differing = names.filter((name) => !this.shares(name));
    for (const name of differing) this.drop(name);
    for (const name of names) {
      if (!differing.includes(name)) {
        const table = new SharedTable(this.#db, name);
        table.compare();
        table.equalise();
      } else if (this.#source.some((o) => o.name === name) && this.create(name)) new SharedTable(this.#db, name).fill();
    }
  }

  /** Creates whatever else the backup has and the store now lacks. */
  rearm(): void {
    const present = objectsOf(this.#db, "main");
    const lacking = this.#source.filter((object) => !has(present, object));
    this.#editSchema(
      lacking.filter(({ type }) => type === "virtual"),
      "INSERT INTO main.sqlite_schema VALUES ('table', :name, :name, 0, :sql)",
    );
    for (const kind of ["index", "view", "trigger"]) {
      for (const { type, sql } of lacking) if (type === kind) this.#db.prepare(sql).run();
    }
    for (const name of ["user_version", "application_id"]) {
      this.#db.pragma(`main.${name} = ${Number(this.#db.pragma(`source.${name}`, { simple: true }))}`);
    }
  }

  /**
   * A virtual table may need an extension that only the agent has. So, as VACUUM does it, its one row of the schema is
   * edited directly, and the tables that hold its contents are restored like any other.
   */
  #editSchema(objects: SchemaObject[], statement: string): void {
    if (objects.length === 0) return;
    this.#db.pragma("writable_schema = ON");
    for (const object of objects) this.#db.prepare(statement).run(object);
    this.#db.pragma("writable_schema = RESET");
  }
}

function sameName(object: SchemaObject, name: string): boolean {
  return object.name.toLowerCase() === name.toLowerCase();
}

function has(objects: SchemaObject[], { name, sql }: SchemaObject): boolean {
  return objects.some((object) => object.name === name && object.sql === sql);
}

/** Notes each AUTOINCREMENT counter. The function returned raises them again, so that no id is given out twice. */
export function keepCounters(db: Database): () => void {
  const counters = ["main", "source"]
    .filter((side) => db.prepare(`SELECT 1 FROM ${side}.sqlite_schema WHERE name = 'sqlite_sequence'`).get())
    .flatMap((side) => db.prepare(`SELECT name, seq FROM ${side}.sqlite_sequence`).safeIntegers().all());
  return () => {
    if (!db.prepare("SELECT 1 FROM main.sqlite_schema WHERE name = 'sqlite_sequence'").get()) return;
    for (const counter of counters) {
      const raised = db.prepare("UPDATE main.sqlite_sequence SET seq = max(seq, :seq) WHERE name = :name").run(counter);
      if (raised.changes > 0) continue;
      db.prepare("INSERT INTO main.sqlite_sequence SELECT name, :seq FROM main.sqlite_schema WHERE name = :name").run(
        counter,
      );
    }
  };
}
