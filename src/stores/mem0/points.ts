import { existsSync } from "node:fs";
import type { Database } from "../../base/database.js";
import { MemtendError } from "../../base/errors.js";
import { columnsOf, openFile } from "./database.js";
import { linksOf, type Memory, type Payload } from "./memory.js";
import { type Instance, unpickle } from "./pickle.js";

/** A row of a vector file: npm's `vectors`, or the `points` that Qdrant keeps for Python. */
export interface Point extends Memory {
  rowid: number;
}

type Stored = [rowid: number, key: string, value: string | Buffer];

interface Format {
  table: string;
  /** The column that holds the payload, and the one that holds the vector. */
  columns: [string, string];
  id(key: string): string;
  payload(value: Stored[2]): Payload;
  vector(value: Buffer): number[];
}

function fieldsOf(point: Stored[2], wanted: "payload" | "vector") {
  const { state } = unpickle(point as Buffer, wanted) as Instance;
  return (state as { __dict__: { payload: Payload; vector: number[] | { "": number[] } } }).__dict__;
}

const formats: Format[] = [
  {
    table: "vectors",
    columns: ["payload", "vector"],
    id: String,
    payload: (value) => JSON.parse(value as string),
    vector: (value) => [...new Float32Array(Uint8Array.from(value).buffer)],
  },
  {
    table: "points",
    columns: ["point", "point"],
    id: (key) => String(unpickle(Buffer.from(key, "base64"))),
    // Through JSON, so that dates and decimals are the text that mem0 itself serves.
    payload: (value) => JSON.parse(JSON.stringify(fieldsOf(value, "payload").payload)),
    vector(value) {
      const { vector } = fieldsOf(value, "vector");
      return Array.isArray(vector) ? vector : vector[""];
    },
  },
];

function findFormat(db: Database): Format | undefined {
  return formats.find(({ table, columns }) => columns.every((column) => columnsOf(db, table).includes(column)));
}

export function isVectorFile(db: Database): boolean {
  return findFormat(db) !== undefined;
}

function formatOf(db: Database): Format {
  const format = findFormat(db);
  if (format) return format;
  throw new MemtendError(
    `${db.name} has no table of mem0's vectors.`,
    "Correct the store's `path` or `vectors`, or bring the file back: memtend restore",
  );
}

/** The agent can't commit while a statement reads, so each reads this many rows at most. */
const BATCH = 200;

/**
 * The points in the order of their writing. An id can come twice, and the later one counts: Qdrant writes an update
 * as a new row, and keeps the old one too if another Python wrote it.
 */
function* pointsIn(db: Database, unreadable: (id: string | undefined) => void = () => {}): Generator<Point[]> {
  const format = formatOf(db);
  const page = db
    .prepare(
      `SELECT rowid, id, ${format.columns[0]} FROM ${format.table} WHERE rowid > ? ORDER BY rowid LIMIT ${BATCH}`,
    )
    .raw();
  for (let rows = page.all(-1) as Stored[]; rows.length > 0; rows = page.all(rows.at(-1)?.[0]) as Stored[]) {
    yield rows.flatMap(([rowid, key, value]) => {
      let id: string | undefined;
      try {
        id = format.id(key);
        const payload = format.payload(value);
        if (Object.getPrototypeOf(payload) !== Object.prototype) throw new Error("the payload is no object");
        return [{ rowid, id, payload }];
      } catch {
        unreadable(id);
        return [];
      }
    });
  }
}

function* pointsOfFile(file: string, entities: boolean, unreadable?: (id: string | undefined) => void) {
  const db = openFile(file);
  try {
    // npm's mem0 keeps both in one file if its name doesn't end in .db.
    for (const points of pointsIn(db, unreadable)) {
      yield points.filter(({ payload }) => (linksOf(payload) !== undefined) === entities);
    }
  } finally {
    db.close();
  }
}

export function memoriesIn(file: string, unreadable?: (id: string | undefined) => void): Generator<Point[]> {
  return pointsOfFile(file, false, unreadable);
}

/** mem0 creates this file once it first needs it. */
export function entitiesIn(file: string): Iterable<Point[]> {
  return existsSync(file) ? pointsOfFile(file, true) : [];
}

export function findMemories(file: string, ids: Iterable<string>): Map<string, Point> {
  const wanted = new Set(ids);
  const found = new Map<string, Point>();
  if (wanted.size === 0) return found;
  for (const points of memoriesIn(file))
    for (const point of points) if (wanted.has(point.id)) found.set(point.id, point);
  return found;
}

/** The vector of a row; of the first if none is named. */
export function vectorOf(db: Database, point?: Point): number[] | undefined {
  const { table, columns, vector } = formatOf(db);
  const stored = db
    .prepare(`SELECT ${columns[1]} FROM ${table} WHERE ${point ? `rowid = ${point.rowid}` : "true"} LIMIT 1`)
    .pluck()
    .get();
  return stored === undefined ? undefined : vector(stored as Buffer);
}

/** Deletes the points that `goes` picks, and those of these `ids` even if they can't be read. */
export function deletePoints(db: Database, ids: Set<string>, goes?: (entity: Payload) => boolean): void {
  const { table, id } = formatOf(db);
  const remove = db.prepare(`DELETE FROM ${table} WHERE rowid = ?`);
  db.function("is_named", (key) => {
    try {
      return Number(ids.has(id(key as string)));
    } catch {
      return 0;
    }
  });
  db.exec(`DELETE FROM ${table} WHERE is_named(id)`);
  if (!goes) return;
  for (const points of pointsIn(db)) for (const { rowid, payload } of points) if (goes(payload)) remove.run(rowid);
}
