import type { MemtendError } from "../base/errors.js";
import type { Log } from "../base/log.js";
import type { WatchOptions } from "../checks/watch.js";
import type { watch } from "../checks/watches.js";
import type { Config } from "../config/schema.js";
import type { Answer } from "../facts/answer.js";
import type { NewFact, Replacement, Written } from "../facts/draft.js";
import type { Expiry } from "../facts/expiry.js";
import type { Fact, Forgetting, StatedFact } from "../facts/fact.js";
import type { Filter, Selection } from "../facts/filter.js";
import type { Version } from "../facts/history.js";
import type { Prompt, PromptOptions } from "../facts/prompt.js";
import type { Queue, QueueOptions } from "../facts/queue.js";
import type { RecallOptions } from "../facts/recall.js";
import type { Undone } from "../facts/undo.js";
import type { Store } from "../stores/sqlite/store.js";

export interface CallOptions {
  /** A store of the config. Without one, `list` and `review` cover every store, and all else uses the first. */
  store?: string | undefined;
  /** Who the log names: the Unix user, unless this is given. An "agent:NAME" may not touch a held fact. */
  actor?: string | undefined;
  /** Returns what would happen, and changes nothing. */
  dryRun?: boolean | undefined;
}

/** `store` and `actor` are the defaults for each call; `dryRun` holds for all of them. */
export interface MemoryOptions extends CallOptions {
  /** A config file, or a loaded config. Without it and `db`: `MEMTEND_CONFIG`, the XDG folder, then `/etc`. */
  config?: string | Config | undefined;
  /** One SQLite store; needs no config file. */
  db?: string | undefined;
  /** Receives notes, such as that the store was adopted or that a watch's evidence can't be read. */
  log?: Log | undefined;
  /** Lets a call that covers several stores go on past one that fails, instead of rejecting. */
  onStoreError?: ((error: MemtendError) => void) | undefined;
}

/** An id, several, or a filter. */
export type Target = string | readonly string[] | Selection;

export interface ForgetOptions extends CallOptions {
  /** Asked with the plan before anything moves. */
  consent?: ((plan: Forgetting) => boolean | Promise<boolean>) | undefined;
}

export interface Answered {
  facts: StatedFact[];
  /** Reverses the answer. Take answers back newest first. */
  takeBack(): Promise<void>;
}

/** Calls run in the order in which they are made. Each rejects with a `MemtendError`. */
export interface Memory {
  readonly config: Config;

  /** Stores a fact. The same subject and text again is the same row. */
  add(fact: NewFact & WatchOptions, options?: CallOptions): Promise<Written>;
  /** Corrects a fact, and keeps the old one as history. An untrusted correction displaces nothing until approved. */
  replace(id: string, fact: Replacement & WatchOptions, options?: CallOptions): Promise<Written>;
  /** Says that live facts are still true. `evidence` is what an agent read to know it. */
  confirm(target: Target, options?: CallOptions & { evidence?: string | undefined }): Promise<StatedFact[]>;
  /** Releases held facts. */
  approve(target: Target, options?: CallOptions): Promise<StatedFact[]>;
  expire(target: Target, expiry: Expiry, options?: CallOptions): Promise<StatedFact[]>;
  /** Keeps facts out of review `for` a length of time, 30 days unless given. */
  snooze(target: Target, options?: CallOptions & { for?: string | undefined }): Promise<StatedFact[]>;
  /** Takes back a correction, and returns the facts that it had displaced. */
  revert(id: string, options?: CallOptions): Promise<StatedFact[]>;
  /** Moves facts to the trash. A current fact takes its earlier versions with it. */
  forget(target: Target, options?: ForgetOptions): Promise<Forgetting>;
  /** Brings facts back from the trash. The expiry is for those whose own is past. */
  undo(target: Target, options?: CallOptions & Expiry): Promise<Undone>;

  /** The fact with this id, in any state but trashed: see its `state` before you use it. */
  get(id: string, options?: CallOptions): Promise<StatedFact | undefined>;
  /** The live facts; with a filter, the live and held facts that match, unless it names a state. */
  list(filter?: Filter, options?: CallOptions): Promise<StatedFact[]>;
  /** As `list`, a page at a time. */
  pages(filter?: Filter, options?: CallOptions): AsyncIterable<StatedFact[]>;
  /** A fact's chain, oldest first, with who changed what and when. */
  history(id: string, options?: CallOptions): Promise<Version[]>;

  /** The chosen facts, in any state unless the filter names one, as JSON Lines. Credentials are not masked. */
  export(filter?: Filter, options?: CallOptions): AsyncIterable<string>;

  /** The live facts that best match some words or a whole question, best first; for "", those confirmed last. */
  recall(query: string, options?: CallOptions & RecallOptions): Promise<Fact[]>;
  /** The dated block that an agent puts in its context. */
  prompt(query?: string, options?: CallOptions & Omit<PromptOptions, "query">): Promise<Prompt>;
  /** Ties facts to the evidence that `check` compares them with. */
  watch(ids: string | readonly string[], evidence: WatchOptions, options?: CallOptions): ReturnType<typeof watch>;

  /** The facts that need a person, and the size of the backlog. */
  review(options?: CallOptions & QueueOptions): Promise<Queue>;
  /** Answers a fact of the review queue, unless it has changed since it was read. */
  answer(fact: Fact, answer: Answer, options?: CallOptions): Promise<Answered>;

  /** Waits for the calls under way. */
  close(): Promise<void>;

  /** Runs `work` on the connection that is kept open. @internal */
  use<T>(work: (store: Store) => T | Promise<T>, options?: CallOptions): Promise<T>;
}
