import { openDatabase, quoteName } from "../../base/database.js";
import { MemtendError } from "../../base/errors.js";
import { migrations, sqlBlock, sqlBlocks } from "../../base/sql-files.js";
import type { Store } from "./store.js";

const RULES = /\/\* memtend rules \*\/.*\/\* end of memtend rules \*\//s;

function installed(store: Store, name: string): string | undefined {
  return store.value<string>("SELECT sql FROM main.sqlite_schema WHERE name = ? COLLATE NOCASE", name);
}

function wanted(store: Store, name: string): string {
  return store.expand(sqlBlock("objects.sql", name));
}

/** SQL without the differences that retyping it makes. */
function essence(sql: string): string {
  return sql.toLowerCase().replace(/--.*|\/\*.*?\*\/|if not exists|[\s"`;()]/g, "");
}

/** The store's format version, or 0 if it is plain. A newer one is refused. */
export function formatVersion(store: Store): number {
  const version = (installed(store, "memtend_meta") && store.meta<number>("version")) || 0;
  if (version > newestVersion()) {
    throw new MemtendError(
      `cannot use store "${store.name}": its format is version ${version}, and this memtend knows up to ${newestVersion()}.`,
      "Upgrade memtend, then run the command again.",
    );
  }
  return version;
}

export function newestVersion(): number {
  return migrations("store").at(-1)?.version ?? 0;
}

/** Brings memtend's tables to the newest version. */
export function migrate(store: Store, from: number): void {
  if (from === 0) dropObjects(store);
  for (const { version, sql } of migrations("store")) if (version > from) store.db.exec(sql);
  store.setMeta("version", newestVersion());
}

/** Lets a plain store be read by the same statements as an adopted one, without changing its file. */
export function standInTables(store: Store, from: number): void {
  for (const { version, sql } of migrations("store")) {
    if (version > from) store.db.exec(sql.replaceAll("CREATE TABLE", "CREATE TEMP TABLE"));
  }
}

export function missingTables(store: Store, version: number): string[] {
  const present = store.column<string>("SELECT name FROM main.sqlite_schema WHERE type = 'table'");
  return migrations("store")
    .filter((step) => step.version <= version)
    .flatMap(({ sql }) => sql.match(/(?<=^CREATE TABLE )\w+/gm) ?? [])
    .filter((name) => !present.includes(name));
}

/** Creates tables that were dropped, as the migrations up to `version` would leave them. */
export function recreateTables(store: Store, names: string[], version: number, temporary: boolean): void {
  const reference = openDatabase(":memory:");
  for (const step of migrations("store")) if (step.version <= version) reference.exec(step.sql);
  const statements = reference
    .prepare<[string], string>("SELECT sql FROM sqlite_schema WHERE tbl_name = ? AND sql NOT NULL")
    .pluck();
  for (const sql of names.flatMap((name) => statements.all(name))) {
    store.db.exec(temporary ? sql.replace("CREATE TABLE", "CREATE TEMP TABLE") : sql);
  }
  reference.close();
}

/** Our triggers that are absent or, unless `onlyAbsent`, altered. */
export function brokenTriggers(store: Store, onlyAbsent = false): string[] {
  return [...sqlBlocks("objects.sql").keys()].filter(
    (name) =>
      name !== "live_memory" && (onlyAbsent ? !installed(store, name) : installed(store, name) !== wanted(store, name)),
  );
}

/**
 * - `ours`: as memtend wrote it.
 * - `replaceable`: missing, the plain one, or ours with other rules or over a renamed table.
 * - `theirs`, `theirs-without-rules`: the user changed it, so it is kept.
 */
export function viewState(store: Store): "ours" | "replaceable" | "theirs" | "theirs-without-rules" {
  const sql = installed(store, "live_memory");
  const ours = wanted(store, "live_memory");
  if (sql === ours) return "ours";
  if (sql === undefined || essence(sql) === essence(sqlBlock("plain.sql", "view"))) return "replaceable";
  const frame = (view: string) => essence(view.replace(RULES, "").replace(/FROM "\w+"/, "FROM memory"));
  if (RULES.test(sql) && frame(sql) === frame(ours)) return "replaceable";
  return essence(sql).includes(essence(store.expand("{live m}"))) ? "theirs" : "theirs-without-rules";
}

/** The condition that a user's own `live_memory` needs. */
export function viewRules(store: Store): string {
  return store.expand("id IN (SELECT id FROM memory AS m WHERE {live m})");
}

/** Puts `sql` in place of `live_memory`, keeping the user's INSTEAD OF triggers on it. */
export function replaceView(store: Store, sql: string): void {
  const triggers = store.column<string>(
    "SELECT sql FROM main.sqlite_schema WHERE type = 'trigger' AND tbl_name = 'live_memory' COLLATE NOCASE",
  );
  for (const statement of ["DROP VIEW IF EXISTS main.live_memory", sql, ...triggers]) store.db.exec(statement);
}

/** Installs the triggers and the view, where they differ. */
export function installObjects(store: Store): void {
  for (const name of brokenTriggers(store)) store.db.exec(`DROP TRIGGER IF EXISTS ${name}; ${wanted(store, name)}`);
  if (viewState(store) === "replaceable") replaceView(store, wanted(store, "live_memory"));
  const indexed = store.value(
    `SELECT 1 FROM pragma_index_list('memory', 'main') AS i, pragma_index_info(i.name, 'main') AS c
     WHERE c.seqno = 0 AND c.name = 'superseded_by' COLLATE NOCASE`,
  );
  // Partial, so that a new fact costs it nothing. Without one, each step along a chain would scan the table.
  if (!indexed) {
    store.db.exec(`DROP INDEX IF EXISTS memtend_successor;
      CREATE INDEX memtend_successor ON memory (superseded_by) WHERE superseded_by IS NOT NULL`);
  }
  store.setMeta("untrusted", JSON.stringify(store.untrusted));
}

/** Drops every `memtend_*` object. The view is the caller's to replace. */
export function dropObjects(store: Store): void {
  const objects = store
    .prepare<{ type: string; name: string }>("SELECT type, name FROM main.sqlite_schema WHERE name GLOB 'memtend_*'")
    .all();
  for (const { type, name } of objects) store.db.exec(`DROP ${type} IF EXISTS main.${quoteName(name)}`);
}
