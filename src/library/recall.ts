import { explain } from "../base/errors.js";
import type { Log } from "../base/log.js";
import { chooseStore } from "../config/load.js";
import type { Config } from "../config/schema.js";
import type { Fact } from "../facts/fact.js";
import { type Prompt, type PromptOptions, promptBlock } from "../facts/prompt.js";
import { type RecallOptions, recallFacts } from "../facts/recall.js";
import { catchUp } from "../search/open.js";
import { openForReading } from "../stores/reading.js";
import type { Store } from "../stores/sqlite/store.js";

export interface ReadOptions {
  /** A store of the config: the first, unless one is named. */
  store?: string | undefined;
  log?: Log | undefined;
  /**
   * Reject, rather than spend more milliseconds than this on the index; the next call goes on from there.
   * A store behind a URL is then read as it was last pulled.
   */
  patience?: number | undefined;
}

async function read<T>(config: Config, options: ReadOptions, work: (store: Store) => T): Promise<T> {
  const entry = chooseStore(config, options.store);
  const offline = options.patience !== undefined && entry.url !== undefined;
  const store = await openForReading(config, entry, { log: options.log, offline });
  try {
    if (options.patience !== undefined) catchUp(store, performance.now() + options.patience);
    return work(store);
  } catch (error) {
    throw explain(error, `recall from store "${store.name}"`);
  } finally {
    store.close();
  }
}

/** One search, for a process that makes no other. `openMemory` keeps the store open between calls. */
export function recall(config: Config, query: string, options: RecallOptions & ReadOptions = {}): Promise<Fact[]> {
  return read(config, options, (store) => recallFacts(store, query, options));
}

/** One block for an agent's context, for a process that makes no other. */
export function prompt(config: Config, options: PromptOptions & ReadOptions = {}): Promise<Prompt> {
  return read(config, options, (store) => promptBlock(store, options));
}
