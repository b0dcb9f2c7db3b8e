import type { Config, StoreConfig } from "../config/schema.js";

export type Value = string | number | bigint | Buffer | null;

export type Column = "subject" | "fact" | "source" | "created_at" | "confirmed_at" | "expires_at" | "superseded_by";

/**
 * One fact as its store has it. Dates are passed on as spelt; the rules read them. A column left out is one that
 * the store has no say in, so the mirror keeps its own value: at first, the moment when it saw the row.
 */
export interface Row {
  id: string;
  /** Differs whenever the row does. It is kept after an erase, so it is a hash or a counter, never the text. */
  version: string;
  subject: string | null;
  fact: string | null;
  source: string | null;
  created_at?: string | null | undefined;
  confirmed_at?: string | null | undefined;
  expires_at?: string | null | undefined;
  superseded_by?: string | null | undefined;
  /** They become columns of the mirror's `memory`, and come back with an insert after `undo`. */
  extra?: Record<string, Value>;
  /** For {@link Pull.keepFile}. */
  file?: string;
  /** If only this differs, the row has moved: its new `source` is taken, and nothing is reported. */
  line?: number;
}

/** One reading of a store. A known row that is neither put nor kept has been deleted. */
export interface Pull {
  /** What the last whole reading returned. */
  readonly cursor: string | undefined;
  /** Rows that may be new or changed, in batches of any size. They wait on disk, and unchanged ones are dropped. */
  put(rows: Row[]): void;
  /** Keeps the rows that the mirror has at these versions, and returns the ids of the others, which must be put. */
  keep(rows: Pick<Row, "id" | "version">[]): string[];
  keepFile(file: string): void;
  /** Nothing was deleted, and what was not put is unchanged. */
  keepRest(): void;
  /** How many rows the store has if none was deleted: those known, and the new ones put so far. */
  size(): number;
  knows(id: string): boolean;
  /** Names the extra columns of a store that has them even while it has no row. */
  columns(names: string[]): void;
  /** Names a part that could not be read, without its text. `status` and the digest repeat it while it recurs. */
  warn(problem: string): void;
}

/** A fact as the mirror has it. */
export type Values = Record<Column, string | null> & { extra: Record<string, Value> };

/** An update or a delete is made only if the row still has `version`. */
export type Change =
  | {
      type: "insert";
      /** A store may choose another. */
      id: string;
      values: Values;
      /** In a store without chains: the row that this one replaces, and whose delete follows. */
      replaces?: string;
      /** That row's `file`. */
      replacesIn?: string | undefined;
    }
  | { type: "update"; id: string; version: string; columns: Column[]; values: Values }
  | { type: "delete"; id: string; version: string };

export type Outcome =
  /** After an insert or an update, `row` is the row as a pull would now give it. A row that was gone is deleted. */
  | { status: "done"; row?: Row }
  /** The row is no longer as pulled. The change is dropped, and the user is told. */
  | { status: "conflict" }
  /** The store will never take it, as when a foreign key forbids it. Dropped and told likewise. */
  | { status: "refused"; reason: string }
  /** Tried again by every later command, and by `apply`. */
  | { status: "waiting"; reason: string };

export interface Erasure {
  /** The store's own ids. Some may be gone already: an erase is repeated until it is complete. */
  ids: string[];
  /** Whether a text, such as an earlier wording or a raw message, is among what must go. */
  matches(text: string): boolean;
  /** Everything that the store keeps for this user goes too. */
  userId?: string | undefined;
  /** For a store with chains: whether a fact that stays must stay replaced. Without it, every one must. */
  isReplaced?(id: string): boolean;
}

/** A fact that is held, or that is not replaced `despite` this successor. */
export interface Verdict {
  id: string;
  held: 0 | 1;
  despite: string | null;
}

export interface Erased {
  /** Whether anything was removed, if the adapter can tell. That may be text which no fact had any longer. */
  changed?: boolean;
  /** Why the work is not complete, if it isn't. */
  waiting?: string;
  /** Places that may still hold the text, and that memtend can't clear: "the server's WAL and replicas". */
  beyondReach: string[];
}

/** One sentence of `inspect`'s audit, or one of `discover`'s risks. Never fact text. */
export interface Finding {
  /** For `--json`: "deleted-text", "not-loaded", "temporary" and so on. */
  topic: string;
  text: string;
  count?: number;
}

/** One store of a kind other than SQLite. It knows how to read, change and copy it, and none of the rules. */
export interface Adapter {
  /**
   * The columns whose changes go back; the others' live in the mirror. Without `superseded_by` the store has no
   * chains: a replaced fact is deleted from it, and a held one is not inserted until it is released.
   */
  readonly carries: readonly Column[];
  /** The facts that the store itself keeps from its agent. Asked, like `carries`, after `read`. */
  readonly hides: readonly ("expired" | "replaced" | "held")[];
  readonly backupBeforePush?: boolean;

  /** Changes no byte. Throws if the store is missing, unreachable, or can't be listed whole. Returns the next cursor. */
  read(pull: Pull): Promise<string | undefined>;
  /** Why nothing can be changed or restored at the moment, as in "the agent holds its lock". */
  blocked?(): Promise<string | undefined>;
  /**
   * Gives an outcome for each of at most 1,000 changes: inserts (successors first), then updates, then deletes.
   * If it throws or is killed, the next pull finds out which were made. Absent for a kind that is never changed.
   */
  push?(changes: Change[]): Promise<Outcome[]>;
  /** For a store with a view of its own: replaces its verdicts, unless those that it has bear this stamp. */
  publish?(stamp: string, list: () => Verdict[]): Promise<void>;
  /** Removes the rows, and every trace of them that is in reach. */
  erase?(erasure: Erasure): Promise<Erased>;
  /** For `init` with `write = true`: creates what is missing. Returns whether anything was. */
  create?(dryRun: boolean): Promise<boolean>;

  /** Every local file that belongs to the store now. */
  files(): string[];
  /** Writes a consistent copy into an empty folder. The names are relative to it; `rows` is what `verify` must find. */
  snapshot(folder: string): Promise<{ files: string[]; rows: number }>;
  /** Reads a snapshot as its owner would, and returns its rows. Throws if it is damaged. Needs no live store. */
  verify(folder: string): Promise<number>;
  /** Puts a snapshot in place of the store, which may be missing, keeping owners and modes. Absent with `push`. */
  restore?(folder: string): Promise<void>;
  /** Erases in a private copy of a snapshot, in place, and keeps its file names. Returns whether it changed. */
  eraseInSnapshot(folder: string, erasure: Erasure): Promise<boolean>;

  /** What only this kind can tell `inspect`. */
  audit?(): Promise<Finding[]>;
  close?(): void | Promise<void>;
}

/** Where `discover` looks. A kind takes every folder and variable from here, never from the process. */
export interface Places {
  home: string;
  cwd: string;
  /** What stands for `/` in fixed places such as /tmp/qdrant. */
  root: string;
  env: Record<string, string | undefined>;
}

export interface Found {
  /** Suggested for `[store.NAME]`. */
  name: string;
  /** The section's keys as they would be typed, without `kind`. Paths are absolute. */
  keys: { path: string } & Record<string, string>;
  risks?: Finding[];
}

/** What `src/stores/KIND/adapter.ts` exports as `kind`. */
export interface Kind {
  /** Touches nothing yet, so that it works for a store that is missing. */
  open(entry: StoreConfig, config: Config): Adapter | Promise<Adapter>;
  discover?(places: Places): Promise<Found[]>;
  /** For `inspect` and `import`: the store that this file or folder is, or is part of. */
  recognise?(path: string, places: Places): Promise<Found | undefined>;
}
