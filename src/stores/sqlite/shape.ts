import { MemtendError } from "../../base/errors.js";
import { stamp } from "../../base/time.js";
import { whereToSet } from "../../config/load.js";
import type { factColumns, Store } from "./store.js";

type Addable = Exclude<(typeof factColumns)[number], "id" | "fact">;

export function hasMemoryTable(store: Store): boolean {
  return store.value("SELECT 1 FROM pragma_table_list('memory') WHERE schema = 'main' AND type = 'table'") === 1;
}

/**
 * The statements that would give `memory` the columns it lacks. SQLite can add only a constant default,
 * so a fact that an agent writes without its dates counts as being as old as the columns are.
 */
export function missingColumnStatements(store: Store): string[] {
  const present = new Set(store.columns().map((name) => name.toLowerCase()));
  const definitions: Record<Addable, string> = {
    subject: "TEXT NOT NULL DEFAULT ''",
    source: "TEXT NOT NULL DEFAULT 'unknown'",
    created_at: `TEXT NOT NULL DEFAULT '${stamp()}'`,
    confirmed_at: "TEXT",
    expires_at: "TEXT",
    superseded_by: "TEXT REFERENCES memory(id) ON DELETE CASCADE",
  };
  return Object.entries(definitions)
    .filter(([name]) => !present.has(name))
    .map(([name, definition]) => `ALTER TABLE memory ADD COLUMN ${name} ${definition};`);
}

/** Refuses a file whose facts can't be told apart; no added column would mend that. */
export function requireFacts(store: Store): void {
  const refuse = (cause: string, next: string) =>
    new MemtendError(`cannot use store "${store.name}": ${store.db.name} ${cause}.`, next);
  if (!hasMemoryTable(store)) {
    throw refuse(
      "has no table named memory",
      `Correct ${whereToSet(store.config, store.entry, "path")}, or create the table: memtend init`,
    );
  }
  const present = store.columns().map((name) => name.toLowerCase());
  const lacking = ["id", "fact"].find((name) => !present.includes(name));
  if (lacking) {
    throw refuse(
      `has no column ${lacking} in its table memory`,
      `Rename the column that holds it (ALTER TABLE memory RENAME COLUMN ... TO ${lacking}), then run: memtend init`,
    );
  }
  const unique = store.value(
    `SELECT 1 WHERE (SELECT group_concat(lower(name)) FROM pragma_table_info('memory', 'main') WHERE pk) = 'id'
     OR 'id' IN (SELECT (SELECT group_concat(lower(name)) FROM pragma_index_info(i.name, 'main'))
                 FROM pragma_index_list('memory', 'main') AS i WHERE i."unique" AND NOT i.partial)`,
  );
  if (!unique) {
    throw refuse(
      "allows two facts with one id",
      "Run CREATE UNIQUE INDEX memory_id ON memory(id) on it, then: memtend init",
    );
  }
}

export function requireShape(store: Store): void {
  requireFacts(store);
  const missing = missingColumnStatements(store).length;
  if (missing > 0) {
    throw new MemtendError(
      `cannot use store "${store.name}": its table memory lacks ${missing} of the eight columns.`,
      "See the statements that would add them: memtend init",
    );
  }
}
