import type { Client } from "pg";
import { quoteName } from "../../base/database.js";
import { shown } from "../../text/shown.js";
import type { Change, Column, Outcome, Row, Value, Values } from "../adapter.js";
import { factColumns } from "../sqlite/store.js";
import type { Speller } from "./dates.js";
import { DATES, type MemoryTable } from "./table.js";

type Of<Type> = Extract<Change, { type: Type }>;

export const COLUMNS = factColumns.filter((name): name is Column => name !== "id");

const CONFLICT: Outcome = { status: "conflict" };
const IGNORED: Outcome = { status: "refused", reason: "a trigger or rule of the table ignored it" };
const unreadable = (id: string): Outcome => ({
  status: "refused",
  reason: `the expiry of ${shown(id)} is not a date, so PostgreSQL can't hold it; set one with memtend expire`,
});

/**
 * Makes changes of one type in an open REPEATABLE READ transaction. There, a row that anyone changes after it was
 * compared fails the transaction, so nothing has to be locked until it is written.
 */
export class Writer {
  constructor(
    readonly client: Client,
    readonly table: MemoryTable,
    readonly spell: Speller,
  ) {}

  /** `earlier` has the outcomes of the changes before these, by id. */
  make(changes: Change[], earlier: Map<string, Outcome>): Promise<Outcome[]> {
    const type = changes[0]?.type;
    if (type === "insert") return this.#insert(changes as Of<"insert">[]);
    return type === "update"
      ? this.#update(changes as Of<"update">[])
      : this.#delete(changes as Of<"delete">[], earlier);
  }

  async #rows<Values extends unknown[] = string[]>(text: string, values: unknown[]): Promise<Values[]> {
    return (await this.client.query<Values>({ text, values, rowMode: "array" })).rows;
  }

  async #written(sql: string, values: unknown[]): Promise<Row[]> {
    return (await this.#rows(`${sql} RETURNING ${this.table.selection}`, values)).map(this.table.toRow);
  }

  async #versions(changes: Change[]): Promise<Map<string, string>> {
    const sql = `SELECT id::text, ${this.table.version} FROM memory WHERE id = ANY ($1)`;
    return new Map(await this.#rows<[string, string]>(sql, [changes.map(({ id }) => id)]));
  }

  /** Undefined if a date can't be spelt. */
  #spelt(columns: readonly Column[], values: Values): (string | null)[] | undefined {
    const spelt = columns.map((name) => (DATES.includes(name) ? this.spell(name, values[name]) : values[name]));
    return spelt.every((value) => value !== undefined) ? spelt : undefined;
  }

  async #insert(changes: Of<"insert">[]): Promise<Outcome[]> {
    const { extra } = this.table;
    const taken = await this.#versions(changes);
    const parameters: Value[] = [];
    const bound = (value: Value) => `$${parameters.push(value)}`;
    const tuples: string[] = [];
    const outcomes = changes.map(({ id, values }) => {
      const own = this.#spelt(COLUMNS, values);
      if (taken.has(id) || !own) return own ? CONFLICT : unreadable(id);
      const given = new Map(Object.entries(values.extra).map(([name, value]) => [name.toLowerCase(), value]));
      const theirs = extra.map(({ name, required }) => ({ value: given.get(name.toLowerCase()) ?? null, required }));
      // A fact that memtend made knows nothing of the user's columns; one from the trash or an import does.
      const fresh = theirs.every(({ value }) => value === null);
      const rest = theirs.map(({ value, required }) =>
        value === null && (fresh || required) ? "DEFAULT" : bound(value),
      );
      tuples.push(`(${[bound(id), ...own.map(bound), ...rest]})`);
      return undefined;
    });
    const names = ["id", ...COLUMNS, ...extra.map(({ name }) => name)].map(quoteName);
    const sql = `INSERT INTO memory (${names}) OVERRIDING SYSTEM VALUE VALUES ${tuples}`;
    const rows = new Map((tuples.length > 0 ? await this.#written(sql, parameters) : []).map((row) => [row.id, row]));
    return changes.map(({ id }, at) => outcomes[at] ?? done(rows.get(id)));
  }

  async #update(changes: Of<"update">[]): Promise<Outcome[]> {
    const versions = await this.#versions(changes);
    const outcomes: Outcome[] = [];
    for (const { id, version, columns, values } of changes) {
      const spelt = this.#spelt(columns, values);
      const sql = `UPDATE memory SET ${columns.map((name, at) => `${name} = $${at + 2}`)} WHERE id = $1`;
      if (versions.get(id) !== version) outcomes.push(CONFLICT);
      else outcomes.push(spelt ? done((await this.#written(sql, [id, ...spelt]))[0]) : unreadable(id));
    }
    return outcomes;
  }

  /** A row stays while another points at it: the table's foreign key would delete that one too, or revive it. */
  async #delete(changes: Of<"delete">[], earlier: Map<string, Outcome>): Promise<Outcome[]> {
    const versions = await this.#versions(changes);
    const staying = new Map<string, Outcome>();
    for (const { id, version } of changes) if ((versions.get(id) ?? version) !== version) staying.set(id, CONFLICT);
    const ids = new Set(changes.map(({ id }) => id).filter((id) => versions.has(id)));
    const sql = "SELECT id::text, superseded_by::text FROM memory WHERE superseded_by = ANY ($1)";
    const links = new Map(await this.#rows<[string, string]>(sql, [[...ids]]));
    for (const id of links.keys()) if (!ids.has(id)) staying.set(id, earlier.get(id) ?? CONFLICT);
    for (const [id, outcome] of staying) {
      const successor = links.get(id);
      if (successor !== undefined && !staying.has(successor)) staying.set(successor, outcome);
    }
    const going = [...ids].filter((id) => !staying.has(id));
    const gone = new Set(
      (await this.#rows("DELETE FROM memory WHERE id = ANY ($1) RETURNING id::text", [going])).flat(),
    );
    return changes.map(({ id }) => staying.get(id) ?? (gone.has(id) || !ids.has(id) ? { status: "done" } : IGNORED));
  }
}

function done(row: Row | undefined): Outcome {
  return row ? { status: "done", row } : IGNORED;
}
