import type { Backup } from "../../backups/manifest.js";
import type { Log } from "../../base/log.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import type { Act, Store } from "../../stores/sqlite/store.js";
import { maskCredentials } from "../../text/credentials.js";

const SAMPLE = 10;

export interface RestoreOptions {
  /** A backup's name, a UTC date, or a folder. Without it, the newest ordinary one from before any drop in rows. */
  backup?: string | undefined;
  store?: string | undefined;
  all?: boolean | undefined;
  /** Brings back the facts that `forget` has removed since, too. */
  exact?: boolean | undefined;
  /** Only this fact and its chain. */
  fact?: string | undefined;
  /** Restores into this folder, and leaves the store alone. */
  to?: string | undefined;
  dryRun?: boolean | undefined;
  /** Shown the plans; nothing changes unless it agrees. */
  consent?(plans: RestorePlan[]): boolean | Promise<boolean>;
  /** Who restores, for the log. */
  actor?: string | undefined;
  log?: Log | undefined;
}

/** A number of facts, and the first few of them. */
export interface Some {
  count: number;
  sample: { id: string; fact: string }[];
}

/** What a restore does to one store. */
export interface RestorePlan {
  store: string;
  backup: string;
  created_at: string;
  /** Where it goes; absent for a server. */
  target?: string | undefined;
  /** How the store is found. `unusable` has no table of facts. */
  found: "sound" | "unusable" | "damaged" | "missing" | "elsewhere";
  /** The facts that come back. */
  back: Some;
  /** Those written since, which go to the trash. */
  going: Some;
  /** Those that return to an earlier text, date or successor. */
  reverted: Some;
  kept_out: { forgotten: number; erased: number };
  /** The user's other tables whose rows or definition change. */
  tables: string[];
  /** About how long an agent's writes will wait. */
  pause_ms: number;
  /** Why this backup was chosen over newer ones, and whatever else the user should know first. */
  notes: string[];
}

export interface Outcome {
  /** Where the state before the restore was saved. */
  saved?: string | undefined;
  /** What a person still has to do. */
  attention?: string | undefined;
}

/** One store's restore, as far as it is known before a way is chosen. */
export interface Task {
  config: Config;
  entry: StoreConfig;
  backup: Backup;
  /** The store's name in the backup. */
  name: string;
  /** The backups whose tombstones count. */
  atHand: Backup[];
  /** An empty private folder, removed afterwards. */
  scratch: string;
  /** Closed afterwards. */
  open: Store[];
  exact: boolean;
  act: Act;
  log: Log;
}

/** A private copy of a store's backup, and the ids that were taken out of it. */
export interface Staged {
  store: Store;
  forgotten: string[];
  erased: string[];
}

/** A restore that is planned, and has changed nothing yet. */
export interface Restoration {
  plan: Pick<RestorePlan, "found" | "back"> & Partial<RestorePlan>;
  /** The copy that is restored whole. */
  staged?: Staged | undefined;
  apply(): Promise<Outcome>;
}

export function none(): Some {
  return { count: 0, sample: [] };
}

/** `from` ends a SELECT whose rows have an id; `table` has their text. */
export function some(store: Store, from: string, table: string): Some {
  const count = store.value<number>(`SELECT count(*) FROM ${from}`) ?? 0;
  const rows = store
    .prepare<{ id: unknown; fact: unknown }>(
      `SELECT CAST(d.id AS TEXT) AS id, m.fact FROM (SELECT id FROM ${from} LIMIT ${SAMPLE}) AS d LEFT JOIN ${table} AS m ON m.id = d.id`,
    )
    .all();
  const sample = rows.map(({ id, fact }) => ({ id: String(id), fact: maskCredentials(String(fact ?? "")) }));
  return { count, sample };
}

export function everyFact(staged: Store): Some {
  return some(staged, "memory", "memory");
}
