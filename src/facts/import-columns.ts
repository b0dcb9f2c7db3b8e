import { quoteName } from "../base/database.js";
import { usageError } from "../base/errors.js";
import type { Store } from "../stores/sqlite/store.js";
import type { ImportRow } from "./export-file.js";
import { hasIntegerIds } from "./insert.js";

/** Notes which columns the rows of an import use, and makes room for them in the table. */
export class ImportColumns {
  /** By name in lower case. */
  readonly #seen = new Map<string, { name: string; hasValues: boolean }>();
  #textIds = false;

  note({ memtend: _, ...columns }: ImportRow): void {
    for (const [name, value] of Object.entries(columns)) {
      const key = name.toLowerCase();
      const column = this.#seen.get(key) ?? { name, hasValues: false };
      column.hasValues ||= value !== null && value !== undefined;
      this.#seen.set(key, column);
      if (key === "id" && typeof value === "string" && !/^-?\d+$/.test(value)) this.#textIds = true;
    }
  }

  /**
   * Adds the columns that the table lacks, and returns their names. A table in use is left alone, because an agent's
   * INSERT that names no columns would fail from then on.
   */
  fit(store: Store): string[] {
    if (this.#textIds && hasIntegerIds(store)) {
      throw usageError(
        `store "${store.name}" numbers its facts, and these have ids of text. Nothing was imported.`,
        "Import them into a new store: memtend init --db PATH",
      );
    }
    const present = new Set(store.columns().map((name) => name.toLowerCase()));
    const lacking = [...this.#seen].flatMap(([key, column]) => (present.has(key) ? [] : column));
    const type = store.entry.kind === "postgres" ? " text" : "";
    const statement = ({ name }: { name: string }) => `ALTER TABLE memory ADD COLUMN ${quoteName(name)}${type};`;
    if (store.entry.kind === "sqlite" && !store.value("SELECT 1 FROM memory")) {
      if (lacking.length > 0) store.transact(() => store.db.exec(lacking.map(statement).join("")));
      return lacking.map(({ name }) => name);
    }
    const needed = lacking.filter(({ hasValues }) => hasValues);
    if (needed.length === 0) return [];
    throw usageError(
      `store "${store.name}" has no column for ${needed.map(({ name }) => `"${name}"`).join(", ")}. Nothing was imported.`,
      `Import into a new store, or first run this on it: ${needed.map(statement).join(" ")}`,
    );
  }
}
