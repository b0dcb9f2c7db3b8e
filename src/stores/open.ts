import { explain } from "../base/errors.js";
import { type Log, silent } from "../base/log.js";
import type { Config, StoreConfig } from "../config/schema.js";
import { connect } from "./sqlite/connect.js";
import type { Store } from "./sqlite/store.js";
import { audit, standIn, tend } from "./sqlite/tend.js";

export interface OpenOptions {
  /** Changes no byte: a plain store is read as if adopted, and writes are rolled back. Reports use it too. */
  dryRun?: boolean | undefined;
  /** Also check that the log accounts for every row, which costs a count of the table. */
  audit?: boolean;
  /** For a kind other than SQLite: use the mirror as it stands, and neither pull nor push. */
  offline?: boolean | undefined;
  log?: Log | undefined;
}

const sync = () => import("./mirror/sync.js");

/**
 * Opens a store, adopting or repairing it first if need be. A missing store is never created.
 * A store of another kind is pulled into its mirror, and the mirror is what the caller gets.
 */
export async function openStore(config: Config, entry: StoreConfig, options: OpenOptions = {}): Promise<Store> {
  if (entry.kind !== "sqlite") {
    return (await sync()).openMirrored(config, entry, { ...options, log: options.log ?? silent });
  }
  const store = connect(config, entry, options.dryRun);
  try {
    if (store.dryRun) standIn(store);
    else {
      await tend(store, options.log ?? silent);
      if (options.audit) audit(store, options.log ?? silent);
    }
    return store;
  } catch (error) {
    store.close();
    throw explain(error, `open store "${entry.name}"`);
  }
}

/** Runs `work` on an open store. `doing` is the verb for errors, as in "prune". */
export async function withStore<T>(
  config: Config,
  entry: StoreConfig,
  options: OpenOptions & { doing: string },
  work: (store: Store) => T | Promise<T>,
): Promise<T> {
  const store = await openStore(config, entry, options);
  try {
    const result = await work(store);
    if (!options.offline) await flush(store);
    return result;
  } catch (error) {
    throw explain(error, `${options.doing} store "${entry.name}"`);
  } finally {
    store.close();
  }
}

/** Brings a store that is kept open up to date. A SQLite store always is. */
export async function refresh(store: Store): Promise<void> {
  if (store.entry.kind !== "sqlite") await (await sync()).refreshMirrored(store);
}

/** Sends the changes made in a mirror to its store. Those that have to wait are logged, and tried again later. */
export async function flush(store: Store): Promise<void> {
  if (store.entry.kind !== "sqlite") await (await sync()).flushMirrored(store);
}
