import { listBackups } from "../backups/catalog.js";
import { Exit, isRefusal, MemtendError, messageOf } from "../base/errors.js";
import { clearForgotten } from "../state/forgotten.js";
import { withState } from "../state/state.js";
import { inShortTransactions } from "../stores/sqlite/short-transactions.js";
import type { Act, Store } from "../stores/sqlite/store.js";
import type { StatedFact } from "./fact.js";
import { commandFor, hasFact, requireFact } from "./read.js";
import { successorsFirst, Trash, type TrashEntry, trashEntries } from "./trash.js";

/** The new expiry of each fact whose own is past: a stamp, or null for none. */
type Renewal = string | null | undefined;

export interface Undone {
  /** Everything that came back, oldest first, with the rest of each chain that left together. */
  facts: StatedFact[];
  /** Those that had been replaced, and are current again because no successor is left. */
  current: string[];
  /** Where the user's other tables refer to facts: the backup that has the rows which went with these. */
  cascaded?: { tables: string[]; backup: string | undefined };
}

/** Thrown before anything changes, so that the caller can ask for an expiry and try again. */
export class ExpiryNeeded extends MemtendError {
  readonly id: string;

  constructor(id: string, command: string) {
    super(
      `cannot bring back ${id}: its expiry is past, so it would stay hidden.`,
      `Give it a new one: ${command} (or --expires DATE, or --never)`,
      Exit.usage,
    );
    this.id = id;
  }
}

const IN_LIST = "IN (SELECT value FROM json_each(?))";

/** Brings facts back from the trash, each after its successor, so that no replaced fact is current on the way. */
export async function undoFacts(store: Store, ids: string[], act: Act, expiry: Renewal): Promise<Undone> {
  // A dry run rolls each transaction back, and a later one would miss the successors that it had brought.
  if (store.dryRun) return undoAtOnce(store, ids, act, expiry);
  const { entries, step, report } = store.read(() => planUndo(store, ids, expiry));
  try {
    await inShortTransactions(store, act, entries.length, step);
  } finally {
    noteReturn(store, entries);
  }
  return store.read(report);
}

/** The same in one transaction. */
export function undoAtOnce(store: Store, ids: string[], act: Act, expiry: Renewal): Undone {
  const undone = store.write(act, () => {
    const { entries, step, report } = planUndo(store, ids, expiry);
    step(0, entries.length - 1);
    return report();
  });
  if (!store.dryRun) noteReturn(store, undone.facts);
  return undone;
}

/** A restore no longer keeps these facts out. */
function noteReturn(store: Store, facts: { id: string }[]): void {
  const back = facts.map(({ id }) => id).filter((id) => hasFact(store, id));
  withState(store.config, (state) => clearForgotten(state, store.name, back));
}

/** Refuses now whatever can be foreseen, so that nothing has changed by then. */
function planUndo(store: Store, ids: string[], expiry: Renewal) {
  const exists = (id: string) => hasFact(store, id);
  const asked = newestById(trashEntries(store, `id ${IN_LIST}`, JSON.stringify(ids)));
  const refuse = (id: string, cause: string, next: string) =>
    new MemtendError(`cannot bring back ${id}: ${cause}.`, next);
  for (const id of ids) {
    if (exists(id) && asked.get(id)?.reason !== "restore")
      throw refuse(id, "a fact with that id is in the store", `See it: ${commandFor(store, "history", id)}`);
    if (asked.has(id)) continue;
    const next = `If a backup has it: ${commandFor(store, "restore --fact", id)}`;
    throw refuse(id, `it is not in the trash of store "${store.name}"`, next);
  }
  const lastFirst = withTheirChains(store, [...asked.values()]).sort((a, b) => b.seq - a.seq);
  const returning = successorsFirst(lastFirst.filter(({ id }) => !exists(id)));
  // A restore leaves a newer text in the trash, under an id that stays.
  const reworded = [...asked.values()].filter(({ id }) => exists(id));
  const entries = [...reworded, ...returning];
  const needsExpiry = (entry: TrashEntry, successor: string | null) =>
    entry.expired && (successor === null || entry.reason === "expired");
  const coming = new Set(returning.map(({ id }) => id));
  const foreseen = nearestSuccessor(store, (id) => coming.has(id) || exists(id));
  const hidden = expiry === undefined && returning.find((entry) => needsExpiry(entry, foreseen(entry)));
  if (hidden) throw new ExpiryNeeded(hidden.id, commandFor(store, "undo --ttl 30d", hidden.id));

  const trash = new Trash(store);
  const successorOf = nearestSuccessor(store, exists);
  const current: string[] = [];
  const step = (first: number, last: number) => {
    for (const entry of entries.slice(first, last + 1)) {
      if (!coming.has(entry.id)) {
        trash.reword(entry);
        continue;
      }
      const successor = successorOf(entry);
      if (successor === null && entry.successor !== null) current.push(entry.id);
      try {
        trash.putBack(entry, successor, needsExpiry(entry, successor) ? expiry : undefined);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        throw refuse(
          entry.id,
          messageOf(error),
          "It stays in the trash. Clear what is in its way, then undo it again.",
        );
      }
      // Or tonight's prune would take it again.
      if (entry.reason === "history") restartHistory(store, entry.id);
    }
  };
  const facts = () => entries.toReversed().map(({ id }) => requireFact(store, id));
  return { entries, step, report: (): Undone => ({ facts: facts(), current, ...cascaded(store, entries) }) };
}

function newestById(entries: TrashEntry[]): Map<string, TrashEntry> {
  return new Map(entries.map((entry) => [entry.id, entry]));
}

function withTheirChains(store: Store, asked: TrashEntry[]): TrashEntry[] {
  const batches = [...new Set(asked.flatMap((entry) => entry.batch ?? []))];
  const together = batches.length > 0 ? trashEntries(store, `batch ${IN_LIST}`, JSON.stringify(batches)) : [];
  const byId = new Map(together.map((entry) => [`${entry.batch} ${entry.id}`, entry]));
  const bySuccessor = new Map<string, TrashEntry[]>();
  for (const entry of together) {
    const key = `${entry.batch} ${entry.successor}`;
    if (entry.successor !== null && !bySuccessor.get(key)?.push(entry)) bySuccessor.set(key, [entry]);
  }

  const chosen = newestById(asked);
  for (const { batch, id, successor } of chosen.values()) {
    const later = successor === null ? undefined : byId.get(`${batch} ${successor}`);
    for (const next of [later, ...(bySuccessor.get(`${batch} ${id}`) ?? [])]) {
      if (next && !chosen.has(next.id)) chosen.set(next.id, next);
    }
  }
  return [...chosen.values()];
}

/** Follows a link through the trash, to the first fact that is in the store. */
function nearestSuccessor(store: Store, exists: (id: string) => boolean): (entry: TrashEntry) => string | null {
  let links: Map<string, TrashEntry> | undefined;
  return ({ successor }) => {
    const passed = new Set<string>();
    let next = successor;
    while (next !== null && !exists(next)) {
      links ??= newestById(trashEntries(store, "superseded_by IS NOT NULL"));
      passed.add(next);
      next = links.get(next)?.successor ?? null;
      if (next !== null && passed.has(next)) return null;
    }
    return next;
  };
}

/** Counts a replaced fact's history period from now. */
export function restartHistory(store: Store, id: string): void {
  store
    .prepare(
      `INSERT INTO memtend_fact (id, replaced_at) VALUES (?, CURRENT_TIMESTAMP)
       ON CONFLICT (id) DO UPDATE SET replaced_at = excluded.replaced_at`,
    )
    .run(id);
}

function cascaded(store: Store, entries: TrashEntry[]): Pick<Undone, "cascaded"> {
  const tables = store.referringTables();
  if (tables.length === 0) return {};
  const [first = ""] = entries.map((entry) => entry.trashed_at).sort();
  const backup = listBackups(store.config).find(
    ({ manifest }) => manifest.created_at <= first && manifest.stores[store.name]?.files.length,
  );
  return { cascaded: { tables, backup: backup?.folder } };
}
