import { quoteName, quoteText } from "../base/database.js";
import { sqlBlock } from "../base/sql-files.js";
import type { Store } from "../stores/sqlite/store.js";

export type TrashReason = "expired" | "history" | "extra_sql" | "forgotten" | "dangling" | "restore";

/** A row in the trash, without its text. */
export interface TrashEntry {
  seq: number;
  id: string;
  successor: string | null;
  reason: TrashReason;
  batch: string | null;
  trashed_at: string;
  expired: 0 | 1;
}

/** The entries that meet an SQL condition, oldest first. */
export function trashEntries(store: Store, condition: string, ...parameters: unknown[]): TrashEntry[] {
  return store
    .prepare<TrashEntry>(`${sqlBlock("trash.sql", "entries")} WHERE ${condition} ORDER BY seq`)
    .all(...parameters);
}

/** The order in which entries can go back: each after the one that it points at. */
export function successorsFirst<Entry extends Pick<TrashEntry, "id" | "successor">>(entries: Entry[]): Entry[] {
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  const placed = new Set<Entry>();
  return entries.flatMap((start) => {
    const path: Entry[] = [];
    for (let entry: Entry | undefined = start; entry && !placed.has(entry); ) {
      placed.add(entry);
      path.push(entry);
      entry = entry.successor === null ? undefined : byId.get(entry.successor);
    }
    return path.reverse();
  });
}

/** Moves whole rows between `memory` and the trash. Its methods belong inside `store.write`. */
export class Trash {
  readonly #store: Store;
  readonly #key: string;
  readonly #extraColumns: string[];

  constructor(store: Store) {
    this.#store = store;
    this.#key = store.rowKey();
    this.#extraColumns = store.extraColumns();
    store.db.exec(sqlBlock("trash.sql", "tables"));
  }

  #statement(name: string, column = "") {
    const sql = sqlBlock("trash.sql", name).replace(/\bKEY\b/g, this.#key);
    return this.#store.prepare(sql.replace("COLUMN", () => quoteName(column)));
  }

  /**
   * Moves one fact, and points its predecessors past it. Removing the current fact of a chain in this way makes its
   * predecessor current, so unless that is meant, move a chain oldest first. Returns false if there is no such fact.
   */
  moveFact(id: string, reason: TrashReason, batch: string | null = null): boolean {
    this.#store
      .prepare(
        `REPLACE INTO temp.leaving VALUES (0, (SELECT ${this.#key} FROM memory WHERE id = :id), (SELECT id FROM memory WHERE id = :id), :reason)`,
      )
      .run({ id, reason });
    return this.moveListed(0, 0, batch, id) === 1;
  }

  /** Moves the rows `first` to `last` of `temp.leaving`, to which nothing points, or the single row `linkedId`. */
  moveListed(first: number, last: number, batch: string | null = null, linkedId?: string): number {
    const base = (this.#store.value<number>("SELECT max(seq) FROM memtend_trash") ?? 0) + 1 - first;
    const range = { base, first, last };
    const copied = this.#statement("copy").run({ ...range, batch }).changes;
    if (copied === 0) return 0;
    for (const name of this.#extraColumns) this.#statement("copy_column", name).run({ ...range, name });
    if (linkedId !== undefined) {
      this.#statement("note_links").run({ trash: base + first, id: linkedId });
      this.#statement("relink").run({ id: linkedId });
    }
    if (this.#statement("delete").run(range).changes !== copied) {
      throw Object.assign(new Error("a trigger kept the row"), { code: "SQLITE_CONSTRAINT_TRIGGER" });
    }
    return copied;
  }

  /** Returns a row to `memory`, pointing at `successor`, with its approval and its predecessors. */
  putBack({ seq, id }: TrashEntry, successor: string | null, expiry?: string | null): void {
    const store = this.#store;
    const mark = store.prepare("DELETE FROM memtend_fact WHERE id = ? RETURNING *").get(id);
    const saved = store.column<string>("SELECT name FROM memtend_trash_value WHERE trash = ?", seq);
    const extra = this.#extraColumns.filter((name) => saved.includes(name));
    const value = (name: string) =>
      `(SELECT value FROM memtend_trash_value WHERE trash = :seq AND name = ${quoteText(name)})`;
    const insert = sqlBlock("trash.sql", "put_back").replace(/ EXTRA_(NAMES|VALUES)/g, (_, part) =>
      extra.map((name) => `, ${part === "NAMES" ? quoteName(name) : value(name)}`).join(""),
    );
    store.prepare(insert).run({ seq, successor, renew: Number(expiry !== undefined), expiry: expiry ?? null });
    // The triggers take it for a new fact: they have cleared its approval, and dated its replacement now.
    store.prepare("DELETE FROM memtend_fact WHERE id = ?").run(id);
    if (mark) store.prepare("INSERT INTO memtend_fact VALUES (:id, :replaced_at, :approved_by, :accepted)").run(mark);
    const passed = [seq];
    for (const each of passed) {
      const link = { seq: each, id, successor };
      this.#statement("link_back").run(link);
      for (const row of this.#statement("link_back_in_trash").all(link)) passed.push((row as TrashEntry).seq);
    }
    this.discard([seq]);
  }

  /** Gives the stored fact of that id the entry's text, dates and extra columns. Its place in its chain stays. */
  reword({ seq, id }: TrashEntry): void {
    const store = this.#store;
    const own = "subject, fact, source, created_at, confirmed_at, expires_at";
    store
      .prepare(`UPDATE memory SET (${own}) = (SELECT ${own} FROM memtend_trash WHERE seq = ?) WHERE id = ?`)
      .run(seq, id);
    for (const name of this.#extraColumns) {
      const update = `UPDATE memory SET ${quoteName(name)} = saved.value FROM memtend_trash_value AS saved`;
      store.prepare(`${update} WHERE saved.trash = ? AND saved.name = ? AND id = ?`).run(seq, name, id);
    }
    this.discard([seq]);
  }

  /** Deletes entries for good. */
  discard(seqs: number[]): void {
    const list = JSON.stringify(seqs);
    for (const where of [
      "memtend_trash_value WHERE trash",
      "memtend_trash_link WHERE trash",
      "memtend_trash WHERE seq",
    ]) {
      this.#store.prepare(`DELETE FROM ${where} IN (SELECT value FROM json_each(?))`).run(list);
    }
  }
}
