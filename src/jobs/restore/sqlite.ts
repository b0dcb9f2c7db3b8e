import { connect } from "../../stores/sqlite/connect.js";
import type { Store } from "../../stores/sqlite/store.js";
import { audit, tend } from "../../stores/sqlite/tend.js";
import { attachSource, findDifferences, summariseDifferences } from "./differences.js";
import { restoreInPlace } from "./in-place.js";
import { dropForgotten } from "./keep-out.js";
import { everyFact, type Outcome, type Restoration, type Staged, type Task } from "./plan.js";
import { isDamage, openPresent } from "./present.js";
import { finish, replaceFile, requireUnused } from "./replace-file.js";
import { salvage } from "./salvage.js";
import { savePresent } from "./save.js";
import { Schemas } from "./schema.js";
import { stage } from "./stage.js";
import { SharedTable } from "./tables.js";

/** For the estimate of the pause: what a row takes to write, and a byte to back up. */
const ROW_MS = 0.01;
const BYTE_MS = 1e-5;

/** Plans the restore of a whole SQLite store. */
export async function prepareSqlite(task: Task): Promise<Restoration> {
  const present = openPresent(task, true);
  let staged: Staged | undefined;
  let plan: Restoration["plan"] | undefined;
  try {
    staged = await stage(task, present.found === "sound" ? present.store : undefined);
    if (present.store && freePagesAreSound(present.store))
      plan = compare(task, present.store, staged.store, present.found);
  } catch (error) {
    if (!isDamage(error) || !present.store) throw error;
    staged ??= await stage(task);
  } finally {
    present.store?.close();
  }
  const { store } = staged;
  plan ??= { found: present.found === "missing" ? "missing" : "damaged", back: everyFact(store) };
  const damaged = plan.found === "damaged";
  return { plan, staged, apply: () => apply(task, store, damaged) };
}

/** They are the one part whose damage a backup of the present state doesn't show. */
function freePagesAreSound(store: Store): boolean {
  return store.value("PRAGMA quick_check(sqlite_schema)") === "ok";
}

function compare(task: Task, present: Store, staged: Store, found: "sound" | "unusable") {
  attachSource(present, staged);
  return present.read(() => {
    const began = performance.now();
    const schemas = new Schemas(present.db);
    let rows = 0;
    const tables = schemas.userTables().filter((name) => {
      if (!schemas.shares(name)) return true;
      const { stale, fresh } = new SharedTable(present.db, name).compare();
      rows += stale + fresh;
      return stale + fresh > 0;
    });
    const shared = found === "sound" && findDifferences(present, schemas);
    const facts = found === "sound" ? summariseDifferences(present) : { back: everyFact(staged) };
    rows += shared ? Object.values(facts).reduce((sum, { count }) => sum + count, 0) : everyFact(staged).count;
    const saving = schemas.userTables().length > 0 ? (task.backup.manifest.stores[task.name]?.files[0]?.bytes ?? 0) : 0;
    const pause_ms = Math.round(20 + performance.now() - began + rows * ROW_MS + saving * BYTE_MS);
    const notes =
      shared === undefined ? ["The table memory was defined otherwise then, and gets that definition back."] : [];
    return { found, ...facts, tables, pause_ms, notes };
  });
}

async function apply(task: Task, staged: Store, damaged: boolean): Promise<Outcome> {
  // The store is looked at again: the user may have taken a while to answer.
  const present = damaged ? undefined : openPresent(task, false);
  try {
    const sound = present?.found === "sound" ? present.store : undefined;
    dropForgotten(task, staged, sound);
    if (present?.store) return await applyInPlace(task, present.store, staged, sound !== undefined);
  } catch (error) {
    if (!isDamage(error)) throw error;
  } finally {
    present?.store?.close();
  }
  requireUnused(task);
  salvage(task, staged);
  finish(staged, task.entry.wal);
  return replaceFile(task, staged.db.name);
}

async function applyInPlace(task: Task, store: Store, staged: Store, hasFacts: boolean): Promise<Outcome> {
  const { db } = store;
  if (hasFacts) {
    await tend(store, task.log);
    audit(store, task.log);
  } else if (task.entry.wal) db.pragma("journal_mode = WAL");
  // Without it, the tables behind a full-text index can't be written.
  db.unsafeMode(true).pragma("foreign_keys = OFF");
  attachSource(store, staged);
  const lock = () => db.inTransaction || db.exec("BEGIN IMMEDIATE");
  // The trash catches a fact that is written while the present state is being saved. Nothing would catch a row in
  // another table, so then the agent is paused first.
  const pauseFirst = !hasFacts || new Schemas(db).userTables().length > 0;
  const reader = connect(task.config, task.entry);
  const saved = await savePresent(reader, () => pauseFirst && lock()).finally(() => reader.close());
  lock();
  restoreInPlace(store, task.act, hasFacts);
  db.exec("COMMIT");
  return { saved };
}
