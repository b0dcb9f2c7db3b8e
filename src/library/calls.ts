import { Exit, explain, usageError } from "../base/errors.js";
import { chooseStore, chooseStores, loadConfig } from "../config/load.js";
import type { Config } from "../config/schema.js";
import { openStore, withStore } from "../stores/open.js";
import { type Act, person, type Store } from "../stores/sqlite/store.js";
import { KeptStores } from "./kept-stores.js";
import { checkedKeys } from "./known-keys.js";
import type { CallOptions, MemoryOptions } from "./memory.js";

type Work<T> = (store: Store) => T | Promise<T>;

/** Takes each call of a `Memory` to its store, with the defaults that it was opened with. @internal */
export class Calls {
  readonly config: Config;
  readonly defaults: MemoryOptions;
  readonly #kept: KeptStores;

  constructor(defaults: MemoryOptions) {
    const { config, db, dryRun, log } = checkedKeys("memory", defaults);
    this.config = typeof config === "object" ? config : loadConfig({ config, db });
    this.defaults = defaults;
    this.#kept = new KeptStores(this.config, { dryRun, log });
  }

  act(action: string, options: CallOptions): Act {
    const actor = options.actor ?? this.defaults.actor ?? person();
    if (/^(user|agent):./.test(actor)) return { actor, action };
    throw usageError(`"${actor}" is not an actor.`, 'Name it "user:NAME" or "agent:NAME".');
  }

  /** The one store that a call means, and whether it may change it. */
  settled(options: CallOptions): { store: string; dryRun: boolean | undefined } {
    const { name } = chooseStore(this.config, this.#named(options));
    return { store: name, dryRun: options.dryRun || this.defaults.dryRun };
  }

  /** `doing` completes `cannot ... store "agent"`. */
  async one<T>(doing: string, options: CallOptions, work: Work<T>): Promise<T> {
    const entry = chooseStore(this.config, this.#named(options));
    return options.dryRun && !this.defaults.dryRun
      ? withStore(this.config, entry, { doing, dryRun: true }, work)
      : this.#kept.use(entry, doing, work);
  }

  async every<T>(doing: string, options: CallOptions, work: Work<T>): Promise<T[]> {
    const results: T[] = [];
    for (const { name } of this.#covered(options)) {
      try {
        results.push(await this.one(doing, { ...options, store: name }, work));
      } catch (error) {
        this.#passOver(error, `${doing} store "${name}"`, options);
      }
    }
    return results;
  }

  /** Reads on a connection of its own, so that the caller can make other calls while it iterates. */
  async *stream<T>(doing: string, options: CallOptions, read: (store: Store) => Iterable<T>): AsyncGenerator<T> {
    for (const entry of this.#covered(options)) {
      let store: Store | undefined;
      try {
        store = await openStore(this.config, entry, { dryRun: true, log: this.defaults.log });
        yield* read(store);
      } catch (error) {
        this.#passOver(error, `${doing} store "${entry.name}"`, options);
      } finally {
        store?.close();
      }
    }
  }

  close(): Promise<void> {
    return this.#kept.close();
  }

  #covered(options: CallOptions) {
    return chooseStores(this.config, this.#named(options));
  }

  #named(options: CallOptions): string | undefined {
    return checkedKeys("call", options).store ?? this.defaults.store;
  }

  #passOver(cause: unknown, doing: string, options: CallOptions): void {
    const error = explain(cause, doing);
    const { onStoreError } = this.defaults;
    if (!onStoreError || error.exitCode === Exit.usage || this.#covered(options).length === 1) throw error;
    onStoreError(error);
  }
}
