import { statSync } from "node:fs";
import { explain, usageError } from "../base/errors.js";
import type { Log } from "../base/log.js";
import type { Config, StoreConfig } from "../config/schema.js";
import { flush, openStore, refresh } from "../stores/open.js";
import type { Store } from "../stores/sqlite/store.js";

interface Kept {
  store: Store;
  identity: string;
}

/** Connections that stay open between calls. @internal */
export class KeptStores {
  readonly #config: Config;
  readonly #options: { dryRun: boolean | undefined; log: Log | undefined };
  readonly #kept = new Map<string, Kept>();
  #last: Promise<unknown> = Promise.resolve();
  #closed = false;

  constructor(config: Config, options: { dryRun: boolean | undefined; log: Log | undefined }) {
    this.#config = config;
    this.#options = options;
  }

  /** Runs `work` once every earlier call has ended. `doing` is the verb for errors. */
  use<T>(entry: StoreConfig, doing: string, work: (store: Store) => T | Promise<T>): Promise<T> {
    if (this.#closed) return Promise.reject(usageError("this memory has been closed.", "Call openMemory again."));
    return this.#inTurn(async () => {
      try {
        const store = await this.#current(entry);
        const result = await work(store);
        await flush(store);
        return result;
      } catch (error) {
        throw explain(error, `${doing} store "${entry.name}"`);
      }
    });
  }

  close(): Promise<void> {
    this.#closed = true;
    return this.#inTurn(() => {
      for (const { store } of this.#kept.values()) store.close();
      this.#kept.clear();
    });
  }

  #inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => {});
    return result;
  }

  async #current(entry: StoreConfig): Promise<Store> {
    const kept = this.#kept.get(entry.name);
    if (kept && kept.identity === identityOf(kept.store)) {
      await refresh(kept.store);
      return kept.store;
    }
    this.#kept.delete(entry.name);
    kept?.store.close();
    const store = await openStore(this.#config, entry, this.#options);
    this.#kept.set(entry.name, { store, identity: identityOf(store) });
    return store;
  }
}

/** It changes when a restore puts a new file in place, or a migration or a new [trust] alters the schema. */
function identityOf(store: Store): string {
  const file = statSync(store.db.name, { throwIfNoEntry: false });
  return file ? `${file.dev} ${file.ino} ${store.schemaVersion()}` : "missing";
}
