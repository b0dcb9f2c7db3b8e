import { codeOf } from "../base/errors.js";
import { MINUTE, parseStamp, stamp } from "../base/time.js";
import type { IndexFile } from "../search/index-file.js";
import { withIndexFile } from "../search/open.js";
import type { Store } from "../stores/sqlite/store.js";
import { withoutWaiting } from "../stores/sqlite/without-waiting.js";

const BATCH_MS = 5000;
/** Keeps the transaction short. The rest waits for the next batch. */
const BATCH_FACTS = 2000;

const batches = new WeakMap<Store, { uses: Map<string, string>; timer?: NodeJS.Timeout | undefined }>();

/** Notes that a reader was given these facts. They are written a few seconds later, or as the store closes. */
export function noteUse(store: Store, facts: { id: string }[]): void {
  if (store.dryRun || facts.length === 0) return;
  let batch = batches.get(store);
  if (!batch) {
    batch = { uses: new Map() };
    batches.set(store, batch);
    store.onClose(() => saveBatch(store));
  }
  const now = stamp();
  for (const { id } of facts) batch.uses.set(id, now);
  batch.timer ??= setTimeout(saveBatch, BATCH_MS, store).unref();
}

function saveBatch(store: Store): void {
  const batch = batches.get(store);
  if (!batch?.timer) return;
  clearTimeout(batch.timer);
  batch.timer = undefined;
  try {
    saveUses(store, batch.uses, 0);
    batch.uses.clear();
  } catch {
    // The reader has its answer, and nothing here may take that back. The next batch tries again.
  }
}

/**
 * Writes uses to the store if it is free. If not, they wait in the index for the next reader or job.
 * Returns true if another call would write more.
 */
function saveUses(store: Store, uses: Map<string, string>, deadline?: number): boolean {
  const waiting = withIndexFile(
    store,
    (index) => index.prepare<[string, string]>(`SELECT id, at FROM waiting_use LIMIT ${BATCH_FACTS}`).raw().all(),
    deadline,
  );
  const all = [...new Map([...waiting, ...uses])];
  const written = writeUses(store, all.slice(0, BATCH_FACTS)) ? BATCH_FACTS : 0;
  if (waiting.length === 0 && all.length <= written) return false;
  const settle = (index: IndexFile) => {
    for (const use of all.slice(written)) index.prepare("REPLACE INTO waiting_use VALUES (?, ?)").run(use);
    for (const use of all.slice(0, written)) index.prepare("DELETE FROM waiting_use WHERE id = ? AND at <= ?").run(use);
  };
  withIndexFile(store, (index) => index.transact(() => settle(index)), deadline);
  return waiting.length === written;
}

function writeUses(store: Store, uses: [id: string, at: string][]): boolean {
  const recently = stamp(Date.now() - MINUTE);
  const fresh = uses.filter(
    ([id]) =>
      !store.value("SELECT 1 FROM memtend_use WHERE id = ? AND last_used_at BETWEEN ? AND ?", id, recently, stamp()),
  );
  if (fresh.length === 0) return true;
  return withoutWaiting(store, () => {
    const update = ownColumnUpdate(store);
    for (const [id, at] of fresh) {
      store.prepare("REPLACE INTO memtend_use SELECT :id, :at FROM memory WHERE id = :id").run({ id, at });
      try {
        if (update) store.prepare(update).run({ id, at });
      } catch (error) {
        // The user's own trigger may refuse the write.
        if (!codeOf(error).startsWith("SQLITE_CONSTRAINT")) throw error;
      }
    }
    dateRecording(store);
  });
}

/** The declared type of the user's own `last_used_at`; undefined if there is no such column. */
function ownColumnType(store: Store): string | undefined {
  return store.value("SELECT type FROM pragma_table_info('memory', 'main') WHERE name = 'last_used_at' COLLATE NOCASE");
}

export const hasOwnUseColumn = (store: Store) => ownColumnType(store) !== undefined;

/** The agent compares the column's values itself, so a column of numbers gets a number, in the unit that it has. */
function ownColumnUpdate(store: Store): string | undefined {
  const type = ownColumnType(store);
  if (type === undefined) return undefined;
  let value = ":at";
  if (/INT|REAL|FLOA|DOUB/i.test(type)) {
    const sample = store.value(
      "SELECT last_used_at FROM (SELECT last_used_at FROM memory LIMIT 10000) WHERE last_used_at > 0",
    );
    if (typeof sample !== "string") value = `unixepoch(:at) * ${Number(sample) > 1e11 ? 1000 : 1}`;
  }
  return `UPDATE memory SET last_used_at = ${value} WHERE id = :id AND ({instant last_used_at} >= julianday(:at)) IS NOT 1`;
}

const RECORDED_SINCE = "use recorded since";

/** From when every use is on record, as far as memtend has seen. */
export function recordedSince(store: Store): number {
  return parseStamp(store.meta<string>(RECORDED_SINCE) ?? stamp());
}

/** Whether every reader's use is on record. */
export function recordsAllUse(store: Store): boolean {
  return store.config.review.all_reads || hasOwnUseColumn(store);
}

function dateRecording(store: Store): void {
  const recording = recordsAllUse(store);
  // A store named by its path alone comes without the config that may say so.
  if (recording === (store.meta(RECORDED_SINCE) !== undefined) || (!recording && !store.config.file)) return;
  store.transact(() => {
    if (recording) store.setMeta(RECORDED_SINCE, stamp());
    else store.prepare("DELETE FROM memtend_meta WHERE key = ?").run(RECORDED_SINCE);
  });
}

/** For the nightly job: notes since when every use has been on record, and writes the uses that were left waiting. */
export function noteUseRecording(store: Store): void {
  if (store.dryRun) return;
  dateRecording(store);
  while (saveUses(store, new Map()));
}
