import { quoteName } from "../base/database.js";
import { codeOf } from "../base/errors.js";
import { sqlBlock } from "../base/sql-files.js";
import type { Store } from "../stores/sqlite/store.js";

export type TrashReason = "expired" | "history" | "extra_sql" | "forgotten" | "dangling" | "restore";

/** The user's own foreign key or trigger refused a change. */
export function isBlocked(error: unknown): boolean {
  return codeOf(error).startsWith("SQLITE_CONSTRAINT");
}

/** Moves whole rows of `memory` to the trash. Its methods belong inside `store.write`. */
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
}
