import { listBackups } from "../backups/catalog.js";
import { Exit, isRefusal, MemtendError, messageOf } from "../base/errors.js";
import type { Act, Store } from "../stores/sqlite/store.js";
import { shellWord } from "../text/shell.js";
import { successorsFirst, Trash, type TrashEntry, trashEntries } from "./trash.js";

export interface UndoOptions {
  act: Act;
  /** The new expiry of each fact whose own is past: a stamp, or null for none. */
  expiry?: string | null | undefined;
}

export interface Undone {
  /** Everything that came back, with the rest of each chain that left together. */
  ids: string[];
  /** Those that had been replaced, and are current again because no successor is left. */
  current: string[];
  /** Where the user's other tables refer to facts: the backup that has the rows which went with these. */
  cascaded?: { tables: string[]; backup: string | undefined };
}

/** Thrown before anything changes, so that the caller can ask for an expiry and try again. */
export class ExpiryNeeded extends MemtendError {
  readonly id: string;

  constructor(id: string) {
    super(
      `cannot bring back ${id}: its expiry is past, so it would stay hidden.`,
      `Give it a new one: memtend undo ${shellWord(id)} --ttl 30d (or --expires DATE, or --never)`,
      Exit.usage,
    );
    this.id = id;
  }
}

const IN_LIST = "IN (SELECT value FROM json_each(?))";

/** Brings facts back from the trash, in one transaction. */
export function undo(store: Store, ids: string[], { act, expiry }: UndoOptions): Undone {
  const trash = new Trash(store);
  const exists = (id: string) => store.value("SELECT 1 FROM memory WHERE id = ?", id) === 1;
  return store.write(act, () => {
    const asked = newestById(trashEntries(store, `id ${IN_LIST}`, JSON.stringify(ids)));
    // A restore leaves a newer text in the trash, under an id that stays.
    const reworded = [...asked.values()].filter((entry) => entry.reason === "restore" && exists(entry.id));
    for (const entry of reworded) trash.reword(entry);
    for (const id of ids) {
      if (exists(id) && asked.get(id)?.reason !== "restore")
        throw new MemtendError(
          `cannot bring back ${id}: a fact with that id is in the store.`,
          `See it: memtend history ${shellWord(id)}`,
        );
      if (!asked.has(id)) {
        throw new MemtendError(
          `cannot bring back ${id}: it is not in the trash of store "${store.name}".`,
          `If a backup has it: memtend restore --fact ${shellWord(id)}`,
        );
      }
    }
    const entries = successorsFirst(withTheirChains(store, [...asked.values()]).filter((entry) => !exists(entry.id)));
    const successorOf = nearestSuccessor(store, exists);
    const current: string[] = [];
    for (const entry of entries) {
      const successor = successorOf(entry);
      const renew = entry.expired && (successor === null || entry.reason === "expired");
      if (renew && expiry === undefined) throw new ExpiryNeeded(entry.id);
      if (successor === null && entry.successor !== null) current.push(entry.id);
      try {
        trash.putBack(entry, successor, renew ? expiry : undefined);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        throw new MemtendError(
          `cannot bring back ${entry.id}: ${messageOf(error)}.`,
          "It stays in the trash. Clear what is in its way, then undo it again.",
        );
      }
      // Or tonight's prune would take it again.
      if (entry.reason === "history") restartHistory(store, entry.id);
    }
    return { ids: [...reworded, ...entries].map((entry) => entry.id), current, ...cascaded(store, entries) };
  });
}

function newestById(entries: TrashEntry[]): Map<string, TrashEntry> {
  return new Map(entries.map((entry) => [entry.id, entry]));
}

function withTheirChains(store: Store, asked: TrashEntry[]): TrashEntry[] {
  const batches = [...new Set(asked.flatMap((entry) => entry.batch ?? []))];
  const together = batches.length > 0 ? trashEntries(store, `batch ${IN_LIST}`, JSON.stringify(batches)) : [];
  // Two entries are neighbours if one's id is the other's id or successor.
  const ends = ({ batch, id, successor }: TrashEntry) =>
    [id, successor].flatMap((end) => (end === null ? [] : `${batch} ${end}`));
  const touching = new Map<string, TrashEntry[]>();
  for (const entry of together) for (const end of ends(entry)) touching.set(end, [...(touching.get(end) ?? []), entry]);

  const chosen = newestById(asked);
  for (const entry of chosen.values()) {
    for (const next of ends(entry).flatMap((end) => touching.get(end) ?? [])) {
      if (!chosen.has(next.id) && (next.id === entry.successor || next.successor === entry.id))
        chosen.set(next.id, next);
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
