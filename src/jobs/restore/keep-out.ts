import { forgottenFacts, tombstonesAtHand } from "../../backups/inherit.js";
import { isRefusal } from "../../base/errors.js";
import { stamp } from "../../base/time.js";
import { isPending, predecessorsOf, successorOf } from "../../facts/chain.js";
import { Trash } from "../../facts/trash.js";
import { recordCount } from "../../stores/sqlite/reconcile.js";
import type { Act, Store } from "../../stores/sqlite/store.js";
import { tablesByFact } from "../prune/sweep.js";
import type { Task } from "./plan.js";

const IN_LIST = "IN (SELECT value FROM json_each(?))";
const ERASED = "memtend_erased(id, created_at, fact)";

export function has(store: Store | undefined, id: string): boolean {
  return store?.value("SELECT 1 FROM main.memory WHERE id = ?", id) === 1;
}

/** The ids forgotten since the backup was taken, unless the store has them again. */
export function forgottenSince(task: Task, present?: Store): string[] {
  const { created_at } = task.backup.manifest;
  // A backup dated in the future was taken under a wrong clock, so it may be older than anything.
  const since = created_at > stamp() ? "" : created_at;
  const ids = forgottenFacts(task.config, task.atHand)
    .filter(({ store, at }) => (store === task.entry.name || store === task.name) && at >= since)
    .map(({ id }) => id);
  return [...new Set(ids)].filter((id) => !has(present, id));
}

/** Takes the forgotten facts out of a copy, and returns their ids. */
export function dropForgotten(task: Task, copy: Store, present?: Store): string[] {
  const ids = task.exact ? [] : forgottenSince(task, present).filter((id) => has(copy, id));
  if (ids.length > 0) change(copy, task.act, () => leaveOut(copy, ids, present));
  return ids;
}

/** Takes every trace of the erased facts out of a copy, and returns their ids. */
export function dropErased(task: Task, copy: Store, present?: Store): string[] {
  const tombstones = tombstonesAtHand(task.config, task.atHand);
  if (tombstones.size === 0) return [];
  copy.db.function("memtend_erased", { safeIntegers: true }, (id, created_at, fact) =>
    Number(tombstones.keepsOut({ id, created_at, fact })),
  );
  const found = copy.column<string | null>(`SELECT CAST(id AS TEXT) FROM memory WHERE ${ERASED}`);
  const trashed = copy.column<number>(`SELECT seq FROM memtend_trash WHERE ${ERASED}`);
  if (found.length + trashed.length === 0) return [];
  const ids = found.filter((id) => id !== null);
  change(copy, { ...task.act, action: "erase" }, () => {
    const head = copy.logHead();
    leaveOut(copy, ids, present);
    copy.db.exec(`DELETE FROM memory WHERE id IS NULL AND ${ERASED}`);
    new Trash(copy).discard(trashed);
    for (const table of tablesByFact(copy)) {
      copy.prepare(`DELETE FROM ${table} WHERE id ${IN_LIST}`).run(JSON.stringify(ids));
    }
    copy.prepare(`DELETE FROM memtend_log WHERE seq <= ? AND id ${IN_LIST}`).run(head, JSON.stringify(ids));
  });
  // `secure_delete` misses the copies that a page keeps of cells which were moved within it.
  copy.db.exec("VACUUM");
  return ids;
}

function change(copy: Store, act: Act, work: () => void): void {
  const attempt = () =>
    copy.write(act, () => {
      work();
      recordCount(copy);
    });
  try {
    attempt();
  } catch (error) {
    if (!isRefusal(error)) throw error;
    // In the backup a row of the user's still refers to the fact. That row went before the fact could.
    copy.db.pragma("foreign_keys = OFF");
    attempt();
  }
}

/**
 * Removes facts, and revives nothing: what a current fact had replaced goes to the trash, unless it was live all
 * along under an unapproved successor, or is current in the store as it stands. Call it inside `store.write`.
 */
export function leaveOut(store: Store, ids: string[], present?: Store): void {
  const trash = new Trash(store);
  const isCurrent = (id: string) => present && has(present, id) && successorOf(present, id) === undefined;
  const before = store.value<number>("SELECT max(seq) FROM memtend_trash") ?? 0;
  const batch = `restore ${stamp()}`;
  for (const id of ids) {
    const leaving = new Set([id]);
    if (successorOf(store, id) === undefined && !isPending(store, id)) {
      for (const later of leaving) {
        for (const earlier of predecessorsOf(store, later)) if (!isCurrent(earlier)) leaving.add(earlier);
      }
    }
    for (const each of [...leaving].reverse()) trash.moveFact(each, "restore", batch);
  }
  trash.discard(
    store.column<number>(`SELECT seq FROM memtend_trash WHERE seq > ? AND id ${IN_LIST}`, before, JSON.stringify(ids)),
  );
}
