import { quoteName } from "../../base/database.js";
import type { Store } from "../../stores/sqlite/store.js";
import type { Phrase } from "./phrase.js";

export interface Found {
  /** Finds the row again in its table. */
  key: unknown;
  id: string | null;
  subject: unknown;
  fact: unknown;
  source: unknown;
  created_at: unknown;
  /** 1 if the phrase is in it. */
  matched: number;
}

export interface Link {
  next: string | null;
  /** Untrusted and never approved: it displaces nothing. */
  pending: boolean;
}

export function hasTable(store: Store, name: string): boolean {
  return store.value("SELECT 1 FROM main.sqlite_schema WHERE type = 'table' AND name = ?", name) === 1;
}

/**
 * `memory` or the trash, in a store or in a backup's copy of one. A copy from before adoption may lack columns and
 * indexes, and ids may be of any type, so ids are compared as text, and each question costs at most one scan.
 */
export class FactTable {
  readonly store: Store;
  readonly name: "memory" | "memtend_trash";
  readonly key: string;
  readonly #columns: Set<string>;
  readonly #matched: string;

  /** Both tables, or just `memory` where the store is plain. */
  static of(store: Store, phrase: Phrase | undefined): [FactTable, ...FactTable[]] {
    if (phrase) {
      const options = { varargs: true, deterministic: true };
      store.db.function("memtend_in", options, (...values) => Number(values.some((value) => phrase.isIn(value))));
      store.db.function("memtend_word_in", options, (value) => Number(phrase.isWordIn(value)));
    }
    const trash = hasTable(store, "memtend_trash") ? [new FactTable(store, "memtend_trash", phrase)] : [];
    return [new FactTable(store, "memory", phrase), ...trash];
  }

  private constructor(store: Store, name: FactTable["name"], phrase: Phrase | undefined) {
    this.store = store;
    this.name = name;
    this.key = name === "memory" ? store.rowKey() : "seq";
    this.#columns = new Set(store.column<string>("SELECT lower(name) FROM pragma_table_info(?, 'main')", name));
    this.#matched = phrase ? this.#matching(phrase) : "0";
  }

  #column(name: string): string {
    return this.#columns.has(name) ? `m.${name}` : "NULL";
  }

  #matching({ clue }: Phrase): string {
    // In hexadecimal, since braces in a statement name rules.
    const literal = `CAST(x'${Buffer.from(clue).toString("hex")}' AS TEXT)`;
    const usable = clue.length > 1 && this.store.value("PRAGMA encoding") === "UTF-8";
    const test = (call: string) => (column: string) =>
      `${usable ? `instr(lower(${column}), ${literal}) AND ` : ""}${call}(${column})`;
    const extra =
      this.name === "memory"
        ? this.store.extraColumns().map((name) => test("memtend_word_in")(`m.${quoteName(name)}`))
        : [`m.seq IN (SELECT trash FROM memtend_trash_value WHERE ${test("memtend_word_in")("value")})`];
    const texts = ["fact", "subject", "source"].map((name) => test("memtend_in")(this.#column(name)));
    // Only a condition is cut short: as a value, it would call into JavaScript for every row.
    return `CASE WHEN ${[...texts, test("memtend_word_in")(this.#column("id")), ...extra].join(" OR ")} THEN 1 ELSE 0 END`;
  }

  /** The rows that meet a condition on the alias `m`. */
  where(condition: string, values: Record<string, string> = {}): Iterable<Found> {
    const columns = ["subject", "fact", "source", "created_at"].map((name) => `${this.#column(name)} AS ${name}`);
    // A rowid may be past what a JavaScript number holds.
    const key = this.key === "id" ? "m.id" : `CAST(m.${this.key} AS TEXT)`;
    const sql = `SELECT ${key} AS key, CAST(${this.#column("id")} AS TEXT) AS id, ${columns}, ${this.#matched} AS matched
      FROM main.${this.name} AS m WHERE ${condition}`;
    return this.store.prepare<Found>(sql).iterate(values);
  }

  matching(): Iterable<Found> {
    return this.#matched === "0" ? [] : this.where(this.#matched);
  }

  withIds(ids: Iterable<string | null>): Found[] {
    const list = [...ids];
    if (list.length === 0) return [];
    const id = this.#column("id");
    const listed = `CAST(${id} AS TEXT) IN (SELECT value FROM json_each(:ids))`;
    const condition = list.includes(null) ? `${listed} OR ${id} IS NULL` : listed;
    // The inner query reads only the index of ids.
    const inner = `m.${this.key} IN (SELECT m.${this.key} FROM main.${this.name} AS m WHERE ${condition})`;
    return [...this.where(inner, { ids: JSON.stringify(list) })];
  }

  withTexts(texts: string[]): Found[] {
    const condition = `CAST(${this.#column("fact")} AS TEXT) IN (SELECT value FROM json_each(:texts))`;
    return texts.length > 0 ? [...this.where(condition, { texts: JSON.stringify(texts) })] : [];
  }

  /** Every fact that is part of a chain. */
  links(): Map<string, Link> {
    if (!this.#columns.has("superseded_by") || !this.#columns.has("id")) return new Map();
    const pending = hasTable(this.store, "memtend_fact") ? "{pending m}" : "0";
    const from = `SELECT CAST(id AS TEXT) AS id, CAST(superseded_by AS TEXT) AS next, ${pending} AS pending FROM main.${this.name} AS m`;
    const rows = this.store.prepare<{ id: string; next: string | null; pending: number }>(
      `${from} WHERE superseded_by IS NOT NULL AND id IS NOT NULL UNION ALL ${from}
       WHERE id IN (SELECT superseded_by FROM main.${this.name} WHERE superseded_by IS NOT NULL) AND +superseded_by IS NULL`,
    );
    const links = new Map<string, Link>();
    for (const { id, next, pending } of rows.iterate()) links.set(id, { next, pending: pending === 1 });
    return links;
  }
}
