import { listBackups } from "../backups/catalog.js";
import { tombstonesAtHand } from "../backups/inherit.js";
import { sha256 } from "../base/crypto.js";
import { quoteName } from "../base/database.js";
import { messageOf } from "../base/errors.js";
import { sqlBlock } from "../base/sql-files.js";
import { stamp } from "../base/time.js";
import { inShortTransactions } from "../stores/sqlite/short-transactions.js";
import type { Act, Store } from "../stores/sqlite/store.js";
import { decodeRow, encodeRow, type ImportRow, type Standing, type Value } from "./export-file.js";
import { hold } from "./holds.js";
import { ImportColumns } from "./import-columns.js";
import { hasIntegerIds } from "./insert.js";
import { holdsCredential } from "./screen.js";

export interface Imported {
  imported: number;
  /** Of those imported. */
  held: number;
  /** Of those imported: the ones with a date that can't be read, which is kept as it was written. */
  unreadableDates: number;
  /** In the store already, with the same id and text. */
  present: number;
  /** Left out, because they were erased. */
  erased: number;
  /** Left out, because their id is another fact's or the table refused them. */
  conflicts: { id: string; cause: string }[];
  /** The extra columns that an empty table was given. */
  columnsAdded: string[];
}

type Inserted = { held: number; unreadable: number };
type Outcome = Inserted | "present" | "erased" | Imported["conflicts"][number];
type Row = Record<string, Value | undefined>;

/**
 * Copies whole rows into a store, and changes none that it has. All are read first, into a temporary file, so that a
 * bad one stops the import before it has begun. Run again after a crash, it carries on.
 * @internal
 */
export async function importRows(
  store: Store,
  rows: Iterable<ImportRow> | AsyncIterable<ImportRow>,
  act: Act,
): Promise<Imported> {
  const foreignKeys = store.value<number>("PRAGMA foreign_keys");
  store.db.exec("CREATE TEMP TABLE incoming (n INTEGER PRIMARY KEY, line)");
  try {
    const columns = new ImportColumns();
    const total = await stage(store, rows, columns);
    const report: Imported = {
      imported: 0,
      held: 0,
      unreadableDates: 0,
      present: 0,
      erased: 0,
      conflicts: [],
      columnsAdded: columns.fit(store),
    };
    const importRow = rowImporter(store);
    const staged = (first: number, last: number) =>
      store.column<string>("SELECT line FROM temp.incoming WHERE n BETWEEN ? AND ?", first, last).map(decodeRow);
    // A fact may come before its successor. Until that arrives its link dangles, which counts as replaced.
    store.db.pragma("foreign_keys = OFF");
    let outcomes: Outcome[] = [];
    const step = (first: number, last: number) => {
      outcomes = staged(first, last).map(importRow);
    };
    await inShortTransactions(store, act, total, step, {
      skip: (n, error) => report.conflicts.push({ id: String(staged(n, n)[0]?.id ?? ""), cause: messageOf(error) }),
      committed() {
        for (const outcome of outcomes) {
          if (typeof outcome === "string") report[outcome]++;
          else if ("cause" in outcome) report.conflicts.push(outcome);
          else {
            report.imported++;
            report.held += outcome.held;
            report.unreadableDates += outcome.unreadable;
          }
        }
      },
    });
    return report;
  } finally {
    store.db.exec(`DROP TABLE temp.incoming; PRAGMA foreign_keys = ${foreignKeys}`);
  }
}

async function stage(
  store: Store,
  rows: Iterable<ImportRow> | AsyncIterable<ImportRow>,
  columns: ImportColumns,
): Promise<number> {
  const insert = store.db.prepare("INSERT INTO temp.incoming VALUES (?, ?)");
  let total = 0;
  // It writes only to the temporary file, and so takes no lock on the store.
  store.db.exec("BEGIN");
  try {
    for await (const row of rows) {
      columns.note(row);
      insert.run(total++, encodeRow(row));
    }
  } finally {
    if (store.db.inTransaction) store.db.exec("COMMIT");
  }
  return total;
}

function rowImporter(store: Store): (row: ImportRow) => Outcome {
  const tombstones = tombstonesAtHand(store.config, listBackups(store.config));
  const integerIds = hasIntegerIds(store);
  const table = store
    .prepare<{ name: string; required: number }>(
      `SELECT lower(name) AS name, "notnull" AS required FROM pragma_table_info('memory', 'main')`,
    )
    .all();
  // An id made from the text lets a second import find the first one's rows.
  const idFor = (row: Row) => {
    const digits = sha256(`${row.subject}\0${row.fact}`).slice(0, 12);
    return integerIds ? BigInt(`0x${digits}`) : `m${digits}`;
  };

  return ({ memtend, ...given }) => {
    const named = new Map(Object.entries(given as Row).map(([name, value]) => [name.toLowerCase(), value]));
    const row: Row = {};
    for (const { name, required } of table) {
      const value = named.get(name.toLowerCase());
      if (value !== undefined && (value !== null || !required)) row[name] = value;
    }
    if (row.subject === undefined) row.subject = "";
    if (row.source === undefined) row.source = "unknown";
    if (row.created_at === undefined) row.created_at = row.confirmed_at ?? stamp();
    if (row.confirmed_at === undefined) row.confirmed_at = row.created_at ?? stamp();
    row.id ??= idFor(row);

    const { id, created_at, fact = null } = row;
    if (tombstones.keepsOut({ id, created_at, fact }) || tombstones.matchesText(fact)) return "erased";
    const same = store.value<number>("SELECT fact IS ? COLLATE BINARY FROM memory WHERE id = ?", fact, id);
    if (same === 0) return { id: String(id), cause: "the store has other text under this id" };
    return same === 1 ? "present" : insertWhole(store, row, memtend);
  };
}

function insertWhole(store: Store, row: Row, standing: Standing | undefined): Inserted {
  const names = Object.keys(row);
  store
    .prepare(`INSERT OR ABORT INTO memory (${names.map(quoteName)}) VALUES (${names.map(() => "?")})`)
    .run(Object.values(row));
  const id = String(row.id);
  const { approved_by = null, accepted = false, replaced_at = null, holds = [] } = standing ?? {};
  if (standing || (row.superseded_by ?? null) !== null) {
    store
      .prepare(sqlBlock("facts.sql", "import_standing"))
      .run({ id, approved_by, accepted: Number(accepted), replaced_at });
  }
  for (const reason of holds) hold(store, id, reason);
  const { subject, fact, source } = row;
  if ((approved_by ?? "adoption") === "adoption" && holdsCredential({ subject, fact, source }))
    hold(store, id, "credential");
  return store.prepare(sqlBlock("facts.sql", "imported")).get(row.id) as Inserted;
}
