import { sqlBlock } from "../base/sql-files.js";
import type { Store } from "../stores/sqlite/store.js";
import { type SourceRow, toEntry } from "./entry.js";
import type { IndexFile } from "./index-file.js";
import { Writer } from "./writer.js";

/** One step holds the index's lock for a fraction of a second, and is kept if the process is then killed. */
const STEP_ROWS = 10_000;
const STEP_CHARS = 4_000_000;

interface Place {
  origin: string | null;
  seq: number | null;
  mark: string | null;
  scanning: number | null;
  scanned: unknown;
}

const block = (name: string) => sqlBlock("index.sql", name);

function head(store: Store, at: number | null) {
  const { epoch, seq, mark } = store.prepare(block("head")).get({ seq: at }) as Pick<Place, "mark"> & {
    epoch: string | null;
    seq: number;
  };
  return { origin: `${epoch} ${store.untrusted}`, seq, mark };
}

/** The index's place is read first: another process may move it on, but never past the log. */
function compare(store: Store, index: IndexFile) {
  const place = index.prepare<Place>("SELECT origin, seq, mark, scanning, scanned FROM place").get() as Place;
  const log = head(store, place.seq);
  const sameRow = log.mark === null ? place.mark === null : Boolean(place.mark?.startsWith(log.mark));
  return { place, upto: log.seq, follows: place.origin === log.origin && sameRow };
}

/** "lost" if the table must be read, "behind" if the log and the clock are enough. */
export function standing(store: Store, index: IndexFile): "current" | "behind" | "lost" {
  const { place, upto, follows } = compare(store, index);
  if (!follows || place.scanning !== null) return "lost";
  return place.seq === upto && index.value(block("crossed")) === undefined ? "current" : "behind";
}

let byId: string | undefined;

export function readSource(store: Store, id: string): SourceRow | undefined {
  byId ??= `SELECT ${block("source_columns")} FROM memory AS m WHERE m.id = ?`;
  return store.prepare<SourceRow>(byId).get(id);
}

/** Brings the index nearer to the store, in one transaction. Returns true once it has arrived. */
export function step(store: Store, index: IndexFile): boolean {
  return index.transact(() =>
    store.read(() => {
      const { place, upto, follows } = compare(store, index);
      // VACUUM renumbers rows, and changes the schema version.
      if (!follows || (place.scanning !== null && place.scanning !== store.schemaVersion()))
        return restart(store, index);
      return place.scanning === null ? readLog(store, index, place.seq ?? 0, upto) : scan(store, index, place.scanned);
    }),
  );
}

function restart(store: Store, index: IndexFile): false {
  index.empty();
  const { origin, seq, mark } = head(store, store.logHead());
  index
    .prepare("UPDATE place SET origin = ?, seq = ?, mark = ?, scanning = ?")
    .run(origin, seq, mark, store.schemaVersion());
  return false;
}

function scan(store: Store, index: IndexFile, after: unknown): false {
  const key = `m.${store.rowKey()}`;
  const rows = store.prepare<SourceRow & { key: unknown }>(
    `SELECT iif(typeof(${key}) = 'integer' AND abs(${key} + 0.0) > 9e15, CAST(${key} AS TEXT), ${key}) AS key, ${block("source_columns")}
     FROM memory AS m WHERE m.id IS NOT NULL AND ${after === null ? "? IS NULL" : `${key} > ?`} ORDER BY ${key}`,
  );
  const writer = new Writer(index);
  let count = 0;
  let chars = 0;
  let reached: unknown = null;
  for (const row of rows.iterate(after)) {
    writer.put(row.id, toEntry(row));
    chars += row.fact.length;
    if (++count < STEP_ROWS && chars < STEP_CHARS) continue;
    reached = row.key;
    break;
  }
  writer.flush();
  index
    .prepare("UPDATE place SET scanned = :reached, scanning = iif(:reached IS NULL, NULL, scanning)")
    .run({ reached });
  return false;
}

function readLog(store: Store, index: IndexFile, after: number, last: number): boolean {
  // After an import, reading the table in order is much faster than looking up each fact that the log names.
  if (last - after > STEP_ROWS + 2 * (index.value<number>("SELECT facts FROM place") ?? 0))
    return restart(store, index);
  const upto = Math.min(last, after + STEP_ROWS);
  const kept = store.value("SELECT count(*) FROM memtend_log WHERE seq > ? AND seq <= ?", after, upto);
  if (kept !== upto - after) return restart(store, index);

  const crossed = index.column<string>(`${block("crossed")} LIMIT ${STEP_ROWS}`);
  const writer = new Writer(index);
  for (const id of new Set([...store.column<string>(block("touched"), { after, upto }), ...crossed])) {
    const row = readSource(store, id);
    // An id column may ignore letter case, and so find a row that has since been written under another spelling.
    writer.put(id, row?.id === id ? toEntry(row) : undefined);
  }
  if (store.value("SELECT 1 FROM memtend_log WHERE seq > ? AND seq <= ? AND action = 'erase'", after, upto)) {
    for (const id of absent(store, index, "entry")) writer.put(id, undefined);
  }
  writer.redate(store.value<string>(block("confirmed"), { after, upto }) as string);
  writer.flush();
  index.prepare("UPDATE place SET seq = ?, mark = ?").run(upto, head(store, upto).mark);
  return upto === last && crossed.length < STEP_ROWS;
}

/** The log doesn't say which facts were erased. */
function absent(store: Store, index: IndexFile, table: string): string[] {
  return store.column<string>(
    "SELECT value FROM json_each(?) EXCEPT SELECT CAST(id AS TEXT) FROM memory",
    index.value(`SELECT json_group_array(id) FROM ${table}`),
  );
}

/** Drops what an index that has caught up still knows of facts that have gone. Call it inside a transaction. */
export function dropTraces(store: Store, index: IndexFile): void {
  for (const id of absent(store, index, "waiting_use")) index.prepare("DELETE FROM waiting_use WHERE id = ?").run(id);
  const { place, follows } = compare(store, index);
  if (follows) index.prepare("UPDATE place SET mark = ?").run(head(store, place.seq).mark);
  else restart(store, index);
  new Writer(index).repost();
}
