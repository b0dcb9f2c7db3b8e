import { statSync } from "node:fs";
import { usageError } from "../../base/errors.js";
import { chooseStores } from "../../config/load.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { isFiltered, type Selection } from "../../facts/filter.js";
import { loadTombstones } from "../../state/tombstones.js";
import { storeIds } from "../../stores/mirror/erase.js";
import { withStore } from "../../stores/open.js";
import type { Store } from "../../stores/sqlite/store.js";
import { shown } from "../../text/shown.js";
import type { Task } from "./pending.js";
import { Phrase, SHORTEST } from "./phrase.js";
import { type Doomed, survey, type Wanted } from "./survey.js";

/** What a small server's disk does when it rebuilds a store, in bytes a millisecond. */
const REBUILD_SPEED = 40_000;

/** Facts by id or filter, or by a text that they contain, or all that a mem0 store has on one user. */
export interface EraseRequest extends Selection {
  matching?: string | undefined;
  userId?: string | undefined;
  /** Only this store. */
  store?: string | undefined;
}

export interface StorePlan {
  entry: StoreConfig;
  rows: Doomed[];
  task: Task;
  backups: string[];
  /** About how long the agent's writes will wait, in milliseconds. */
  pause: number;
}

/** It holds the very text that must go: show only its {@link summarisePlan}. */
export interface ErasePlan {
  phrase: Phrase | undefined;
  stores: StorePlan[];
}

export interface EraseSummary {
  store: string;
  facts: { id: string; subject: string; fact: string; place: Doomed["place"] }[];
  /** The backups that will be rewritten. */
  backups: string[];
  pause_ms: number;
}

/** Finds what an erase would remove. It changes nothing. */
export async function planErase(config: Config, request: EraseRequest): Promise<ErasePlan> {
  const { matching, userId, ids, store } = request;
  const ways = [matching !== undefined, userId !== undefined, ids !== undefined || isFiltered(request)];
  if (ways.filter(Boolean).length !== 1) {
    throw usageError(
      ways.includes(true) ? "that names the facts in more than one way." : "no fact was named.",
      "Give ids or a filter, or --matching TEXT (- reads it from stdin), or --user-id for a mem0 store.",
    );
  }
  const wanted = { ...request, phrase: matching === undefined ? undefined : new Phrase(matching) };
  const entries = chooseStores(config, store).filter(({ kind }) => userId === undefined || kind === "mem0");
  if (entries.length === 0) throw usageError("--user-id is for mem0 stores.", "Use --matching TEXT, or a filter.");

  const plans: StorePlan[] = [];
  for (const entry of entries) {
    plans.push(await withStore(config, entry, { doing: "search", dryRun: true }, (open) => planStore(open, wanted)));
  }
  if (ids && !isFiltered(request)) requireKnown(config, plans, ids);
  if (wanted.phrase && plans.every(({ rows }) => rows.length === 0)) await refuseList(config, request);
  // Text that the agent has deleted is in no row, and may still be in any store's files.
  const everywhere = matching !== undefined || userId !== undefined;
  return { phrase: wanted.phrase, stores: plans.filter(({ rows }) => everywhere || rows.length > 0) };
}

/** A file with one text a line matches nothing as a whole, and the receipt would call that clean. */
async function refuseList(config: Config, request: EraseRequest): Promise<void> {
  const lines = (request.matching ?? "").trim().split(/\s*[\r\n]\s*/);
  if (lines.length < 2) return;
  for (const matching of lines.filter((line) => Buffer.byteLength(line) >= SHORTEST).slice(0, 3)) {
    const { stores } = await planErase(config, { ...request, matching });
    if (stores.every(({ rows }) => rows.length === 0)) continue;
    throw usageError(
      `the ${lines.length} lines are sought as one text, which no fact has, though a fact has one of them; nothing was changed.`,
      "Erase with one line at a time.",
    );
  }
}

function planStore(store: Store, wanted: Wanted): StorePlan {
  const { rows, backups } = store.read(() => survey(store, wanted));
  const idsOf = (some: Doomed[]) => [...new Set(some.map(({ id }) => id))];
  const leaving = idsOf(rows.filter((row) => !row.idStays)).flatMap((id) => id ?? []);
  const own = store.entry.kind === "sqlite";
  return {
    entry: store.entry,
    rows,
    backups,
    task: {
      ids: idsOf(rows),
      present: idsOf(rows.filter(({ place }) => place === "store")),
      keys: own ? [] : storeIds(store, leaving),
      users: wanted.userId === undefined ? [] : [wanted.userId],
    },
    pause: own || store.entry.kind === "postgres" ? Math.max(100, statSync(store.db.name).size / REBUILD_SPEED) : 0,
  };
}

function requireKnown(config: Config, plans: StorePlan[], ids: readonly string[]): void {
  const tombstones = loadTombstones(config);
  const known = plans.map(({ entry, task }) => ({ name: entry.name, ids: new Set(task.ids) }));
  for (const id of ids) {
    const stores = known.filter((store) => store.ids.has(id)).map(({ name }) => name);
    if (stores.length > 1) {
      throw usageError(`"${shown(id)}" is an id in ${stores.join(" and ")}.`, "Say which store with --store NAME.");
    }
    if (stores.length === 0 && !tombstones.knowsId(id)) {
      throw usageError(
        `there is no fact "${shown(id)}" in the store, its trash or its backups; nothing was changed.`,
        "See: memtend list --state all",
      );
    }
  }
}

export function summarisePlan({ phrase, stores }: ErasePlan): EraseSummary[] {
  const safe = (value: unknown) => shown(phrase ? phrase.hiddenIn(String(value ?? "")) : value);
  return stores.map(({ entry, rows, backups, pause }) => ({
    store: entry.name,
    facts: rows.map(({ id, subject, fact, place }) => ({
      id: safe(id),
      subject: safe(subject),
      fact: safe(fact),
      place,
    })),
    backups,
    pause_ms: Math.round(pause),
  }));
}
