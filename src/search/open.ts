import { existsSync } from "node:fs";
import { join } from "node:path";
import { codeOf, Exit, explain, MemtendError } from "../base/errors.js";
import { stateFolder } from "../state/state.js";
import { brokenTriggers } from "../stores/sqlite/objects.js";
import type { Store } from "../stores/sqlite/store.js";
import { dropTraces, standing, step } from "./follow.js";
import { IndexFile } from "./index-file.js";

const opened = new WeakMap<Store, { index?: IndexFile | undefined }>();

const pathOf = (store: Store) => join(store.config.state_dir, "index", `${store.name}.db`);

function slotOf(store: Store) {
  const known = opened.get(store);
  if (known) return known;
  const slot: { index?: IndexFile | undefined } = {};
  opened.set(store, slot);
  store.onClose(() => slot.index?.db.close());
  return slot;
}

/** Runs `work` on the store's index file as it stands. A damaged file is replaced; a locked one is waited for. */
export function withIndexFile<T>(store: Store, work: (index: IndexFile) => T, deadline = defaultDeadline(store)): T {
  const slot = slotOf(store);
  for (let discarded = false; ; ) {
    let index = slot.index;
    try {
      if (!index || index.isGone) {
        index?.db.close();
        slot.index = undefined;
        stateFolder(store.config, "index");
        index = new IndexFile(pathOf(store));
        index.setUp();
        slot.index = index;
      }
      return work(index);
    } catch (error) {
      // A plain SQLITE_ERROR is what a missing table gives.
      if (!discarded && /^SQLITE_(CORRUPT|NOTADB|ERROR|CONSTRAINT)/.test(codeOf(error))) {
        discarded = true;
        index?.discard();
        slot.index = undefined;
        continue;
      }
      if (index !== slot.index) index?.db.close();
      if (!codeOf(error).startsWith("SQLITE_BUSY") || performance.now() > deadline) {
        throw explain(error, `search store "${store.name}" with the index ${pathOf(store)}`);
      }
    }
  }
}

function defaultDeadline(store: Store): number {
  return performance.now() + Math.max(store.config.prune.time_limit, store.config.prune.lock_timeout, 60_000);
}

function follow(store: Store, index: IndexFile, deadline = Number.POSITIVE_INFINITY): void {
  while (standing(store, index) !== "current" && !step(store, index)) {
    if (performance.now() > deadline) {
      throw new MemtendError(`the index of store "${store.name}" is not built yet.`, "Run: memtend init", Exit.busy);
    }
  }
}

/**
 * Runs `work`, which only reads, on an index that has every change to the store. What a dry run or an open
 * transaction sees may never be committed, so the index keeps none of that.
 */
export function withIndex<T>(store: Store, work: (index: IndexFile) => T): T {
  if (!store.dryRun && !store.db.inTransaction) {
    return withIndexFile(store, (index) => {
      follow(store, index);
      return index.transact(() => work(index), "BEGIN");
    });
  }
  const provisional = (index: IndexFile) => {
    follow(store, index);
    return work(index);
  };
  if (store.dryRun && !hasUsableFile(store)) {
    const index = new IndexFile();
    try {
      index.setUp();
      return index.transact(() => provisional(index));
    } finally {
      index.db.close();
    }
  }
  return withIndexFile(store, (index) =>
    standing(store, index) === "current"
      ? index.transact(() => work(index), "BEGIN")
      : index.transact(() => provisional(index), "BEGIN IMMEDIATE", "ROLLBACK"),
  );
}

/** A dry run repairs nothing, and the log of a store without its triggers says nothing. */
function hasUsableFile(store: Store): boolean {
  if (!existsSync(pathOf(store)) || brokenTriggers(store).length > 0) return false;
  return withIndexFile(store, (index) => standing(store, index) !== "lost");
}

/**
 * Does now what the next lookup would have to. Past `deadline`, on the clock of `performance.now()`, it throws;
 * the next call goes on from there.
 */
export function catchUp(store: Store, deadline?: number): void {
  if (store.dryRun || store.db.inTransaction) return;
  withIndexFile(store, (index) => follow(store, index, deadline), deadline);
}

/**
 * Leaves no byte of any fact that is no longer in the store. The entries are kept, so that an agent's recall needn't
 * wait for every fact to be read again. False if a reader kept the old pages in the WAL: call it again.
 */
export function purgeIndex(store: Store): boolean {
  if (!existsSync(pathOf(store))) return true;
  return withIndexFile(store, (index) => {
    follow(store, index);
    index.transact(() => dropTraces(store, index));
    index.db.exec("VACUUM");
    const tries = Math.max(1, store.config.prune.lock_timeout / 100);
    for (let tried = 0; tried < tries; tried++) if (index.value("PRAGMA wal_checkpoint(TRUNCATE)") === 0) return true;
    return false;
  });
}
