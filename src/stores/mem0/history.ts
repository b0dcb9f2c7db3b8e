import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../../base/database.js";
import { MemtendError } from "../../base/errors.js";
import { columnsOf, HISTORY_TABLES, withFile } from "./database.js";
import { copyTables } from "./tables.js";

/** The history table of npm's mem0, and of Python's. */
const shapes = [
  { table: "memory_history", before: "previous_value", after: "new_value" },
  { table: "history", before: "old_memory", after: "new_memory" },
];

type Shape = (typeof shapes)[number];

function findShape(db: Database): Shape | undefined {
  return shapes.find(({ table, before }) => columnsOf(db, table).includes(before));
}

export function historyShape(db: Database): Shape {
  const shape = findShape(db);
  if (shape) return shape;
  throw new MemtendError(`${db.name} is not a history of mem0's.`, "Correct the store's `history`.");
}

/** The name of the file's history table, if it has one. */
export function historyTable(file: string): string | undefined {
  return existsSync(file) ? withFile(file, findShape)?.table : undefined;
}

/** Every memory that a history tells of, deleted ones included. */
export function idsInHistory(file: string): Set<string> {
  const list = (db: Database) =>
    db
      .prepare(`SELECT DISTINCT memory_id FROM ${historyShape(db).table}`)
      .pluck()
      .all();
  return new Set(withFile(file, list) as string[]);
}

/** The longest that mem0 is taken to need between writing a vector and writing its history. */
const LAG = 1500;

/**
 * mem0 writes a vector first and its history afterwards, so no lock on both gives one instant. Instead: start this,
 * copy the vectors, and call `copy`. It lets the history catch up, copies it, and drops the events that came too late.
 */
export function followHistory(file: string) {
  const newest = () =>
    withFile(file, (db) =>
      db
        .prepare(`SELECT coalesce(max(rowid), 0) FROM ${historyShape(db).table}`)
        .pluck()
        .get(),
    );
  const before = newest();

  /** `lastWrite` is when the vectors last changed; `textsOf` gives the text of those memories that their copy has. */
  return async (copy: string, lastWrite: number, textsOf: (ids: string[]) => Promise<Map<string, unknown>>) => {
    const seen = newest();
    const deadline = performance.now() + Math.min(lastWrite + LAG - Date.now(), LAG);
    while (performance.now() < deadline) {
      const caughtUp = newest() !== seen;
      // One pause more, for the other threads of an agent that has several.
      await sleep(100);
      if (caughtUp) break;
    }
    await copyTables(file, copy, HISTORY_TABLES, { atOneInstant: false });

    const events = withFile(copy, (db) => {
      const { table, after } = historyShape(db);
      const sql = `SELECT rowid, memory_id, ${after} FROM ${table} WHERE rowid > ? ORDER BY rowid DESC`;
      return db.prepare(sql).raw().all(before) as [number, string, string | null][];
    });
    const texts = await textsOf(events.map(([, id]) => id));
    const dropLate = (db: Database) => {
      const drop = db.prepare(`DELETE FROM ${historyShape(db).table} WHERE rowid = ?`);
      const agreed = new Set<string>();
      for (const [rowid, id, text] of events) {
        if (text === (texts.get(id) ?? null)) agreed.add(id);
        if (!agreed.has(id)) drop.run(rowid);
      }
    };
    withFile(
      copy,
      (db) => db.exec("PRAGMA secure_delete = ON; PRAGMA synchronous = OFF").transaction(dropLate)(db),
      false,
    );
  };
}
