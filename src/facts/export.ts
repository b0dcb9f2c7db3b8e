import { quoteName } from "../base/database.js";
import { usageError } from "../base/errors.js";
import { sqlBlock } from "../base/sql-files.js";
import type { Store } from "../stores/sqlite/store.js";
import { encodeRow, type ImportRow, type Standing, type Value } from "./export-file.js";
import { type Filter, filterSql } from "./filter.js";

/** Whole rows, with every value as it is stored, all from one moment. */
export function* exportRows(store: Store, filter: Filter = {}): Generator<ImportRow> {
  if (filter.state === "trashed")
    throw usageError("the trash is not exported.", "Bring its facts back first: memtend undo");
  const { where, values } = filterSql(store, filter, []);
  const columns = store.columns();
  const sql = sqlBlock("facts.sql", "export")
    .replace("FILTER", () => where)
    .replace("KEY", store.rowKey());
  const rows = store.db
    .prepare<object, Value[]>(
      store.expand(sql).replace("COLUMNS", () => String(columns.map((name) => `m.${quoteName(name)}`))),
    )
    .raw()
    .safeIntegers();
  for (const [approved_by, accepted, replaced_at, holds, ...cells] of rows.iterate(values)) {
    const row: ImportRow = {};
    for (const [index, name] of columns.entries()) row[name] = cells[index];
    if (approved_by || accepted || replaced_at || holds) {
      row.memtend = {
        approved_by: approved_by ?? undefined,
        accepted: accepted ? true : undefined,
        replaced_at: replaced_at ?? undefined,
        holds: holds ? String(holds).split(",") : undefined,
      } as Standing;
    }
    yield row;
  }
}

const CHUNK_LENGTH = 64 * 1024;

/** JSON Lines, several whole lines at a time. */
export function* exportLines(store: Store, filter: Filter): Generator<string> {
  let chunk = "";
  for (const row of exportRows(store, filter)) {
    chunk += `${encodeRow(row)}\n`;
    if (chunk.length < CHUNK_LENGTH) continue;
    yield chunk;
    chunk = "";
  }
  if (chunk) yield chunk;
}
