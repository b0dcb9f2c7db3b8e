import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Database, openDatabase, quoteName } from "../base/database.js";
import { sealBeside } from "./seal.js";
import type { Snapshot } from "./take.js";

/** SQLite caps it at 2 GB. Reading through the map halves the time of a large copy, and of its check. */
export const MAP_ALL = "mmap_size = 2147483648";
const ATTEMPTS = 3;

interface Census {
  schema: string;
  counts: Map<string, number>;
  logHead: number | undefined;
}

/** Copies an open store into `folder` as `NAME.db`, and checks the copy: its structure, schema and row counts. */
export async function snapshotSqlite(db: Database, name: string, folder: string): Promise<Snapshot> {
  const file = `${name}.db`;
  const path = join(folder, file);
  for (let attempt = 1; ; attempt++) {
    const { source, quiet } = copyInto(db, path);
    const [copy, sealed] = await sealBeside(folder, file, () => checkFacts(path));
    const difference = quiet ? compare(source, copy) : compareUnderWrites(db, source, copy);
    if (!difference) return { files: [sealed], rows: copy.counts.get("memory") ?? 0, log_head: copy.logHead };
    if (quiet || attempt === ATTEMPTS) throw new Error(`the copy differs from the store in ${difference}`);
    rmSync(path);
  }
}

/** `quiet` says that nobody wrote meanwhile. VACUUM can't share a transaction with the count. */
function copyInto(db: Database, path: string): { source: Census; quiet: boolean } {
  const setting = (name: string) => db.pragma(name, { simple: true });
  const restoreSettings = ["synchronous", "mmap_size"].map((name) => `PRAGMA ${name} = ${setting(name)};`).join("");
  // The copy inherits `synchronous`. It is flushed beside its check instead.
  db.exec(`PRAGMA synchronous = OFF; PRAGMA ${MAP_ALL}`);
  try {
    const version = setting("data_version");
    const source = db.transaction(() => census(db))();
    if (!source.counts.has("memory")) throw new Error(`${db.name} has no table named memory`);
    writeFileSync(path, "", { mode: 0o600 });
    db.prepare("VACUUM main INTO ?").run(path);
    return { source, quiet: setting("data_version") === version };
  } finally {
    db.exec(restoreSettings);
  }
}

function census(db: Database): Census {
  const objects = db
    .prepare<[], { type: string; name: string; sql: string }>(
      "SELECT type, lower(name) AS name, sql FROM main.sqlite_schema WHERE name NOT GLOB 'sqlite_*' ORDER BY 1, 2",
    )
    .all();
  const value = (sql: string) => db.prepare<[], number>(sql).pluck().get() ?? 0;
  // A virtual table may need an extension that only the agent has. Its rows lie in ordinary tables, which are counted.
  const counts = new Map(
    db
      .prepare<[], string>("SELECT name FROM main.sqlite_schema WHERE type = 'table' AND rootpage > 0")
      .pluck()
      .all()
      .filter((name) => !name.startsWith("sqlite_"))
      .map((name) => [name.toLowerCase(), value(`SELECT count(*) FROM main.${quoteName(name)}`)]),
  );
  return {
    // VACUUM respells the start of a statement that was put there through writable_schema.
    schema: objects.map(({ name, sql }) => name + sql.toLowerCase().replace(/if not exists|[\s;]/g, "")).join("\n"),
    counts,
    logHead: counts.has("memtend_log") ? value("SELECT max(seq) FROM main.memtend_log") : undefined,
  };
}

function compare(source: Census, copy: Census): string | undefined {
  if (source.schema !== copy.schema) return "its schema";
  const [table] = [...source.counts].find(([name, rows]) => copy.counts.get(name) !== rows) ?? [];
  return table && `the number of rows in ${table}`;
}

/** The log bounds how far the facts can have moved: one write removes at most a row for each index that it meets. */
function compareUnderWrites(db: Database, source: Census, copy: Census): string | undefined {
  if (source.schema !== copy.schema) return "its schema";
  if (source.logHead === undefined || copy.logHead === undefined) return undefined;
  const indexes = db.prepare("SELECT 1 FROM pragma_index_list('memory', 'main') WHERE \"unique\"").all().length;
  const moved = Math.abs((source.counts.get("memory") ?? 0) - (copy.counts.get("memory") ?? 0));
  return moved > (copy.logHead - source.logHead) * (indexes + 1) ? "the number of rows in memory" : undefined;
}

/** Reads a SQLite file that nobody writes to, such as a backup's. */
export function withCopy<T>(path: string, work: (copy: Database) => T): T {
  const copy = openDatabase(path, { readonly: true, fileMustExist: true });
  try {
    copy.pragma(MAP_ALL);
    return work(copy);
  } finally {
    copy.close();
  }
}

function checkIntegrity(copy: Database): void {
  const verdict = String(copy.pragma("integrity_check(1)", { simple: true }));
  if (verdict === "ok") return;
  const cause = `integrity_check reports "${verdict.replace(/^\*\*\*.*\n/, "")}"`;
  throw Object.assign(new Error(cause), { code: "SQLITE_CORRUPT" });
}

/** Throws unless a copy of any SQLite file is sound. */
export function checkSqlite(path: string): void {
  withCopy(path, checkIntegrity);
}

/** Like {@link checkSqlite}, for a copy of a store. `integrity_check` alone would pass an empty file. */
export function checkFacts(path: string): Census {
  return withCopy(path, (copy) => {
    checkIntegrity(copy);
    const found = census(copy);
    if (!found.counts.has("memory")) throw new Error("it has no table named memory");
    return found;
  });
}
