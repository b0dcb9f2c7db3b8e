import { join } from "node:path";
import type { Database } from "../../base/database.js";
import type { Log } from "../../base/log.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { isWritable } from "../../config/sections/store.js";
import { withLock } from "../../state/lock.js";
import type { Adapter } from "../adapter.js";
import { Changed, Store } from "../sqlite/store.js";

export function mirrorPath(config: Config, entry: StoreConfig): string {
  return join(config.state_dir, "mirrors", `${entry.name}.db`);
}

/** A store's path, or its address without the parts that could hold a password. */
export function placeOf({ path, url }: StoreConfig): string {
  const address = URL.parse(url ?? "");
  return address ? `${address.protocol}//${address.host}${address.pathname}` : (path ?? "");
}

const mirrors = new WeakMap<Store, Mirror>();

/** The mirror behind a store that `openStore` gave for a kind other than SQLite. */
export function mirrorOf(store: Store): Mirror {
  const mirror = mirrors.get(store);
  if (!mirror) throw new Error(`store "${store.name}" has no mirror`);
  return mirror;
}

/** A private SQLite file, and the store that it stands for. */
export class Mirror {
  /** What pulls and pushes write through. It commits in a dry run too: following the store changes no fact. */
  readonly own: Store;
  /** What commands get. */
  readonly store: Store;
  readonly adapter: Adapter;
  readonly log: Log;
  /** Made for one report and then removed, so nobody else can see it. */
  readonly throwaway: boolean;
  /** How many changes the store has overtaken or refused since the mirror was opened. */
  dropped = 0;

  constructor(store: Store, adapter: Adapter, log: Log, throwaway: boolean) {
    this.store = store;
    this.own = store.dryRun ? new Store(store.db, store.config, store.entry, false) : store;
    this.adapter = adapter;
    this.log = log;
    this.throwaway = throwaway;
    mirrors.set(store, this);
  }

  get db(): Database {
    return this.own.db;
  }

  get writable(): boolean {
    return isWritable(this.own.entry) && this.adapter.push !== undefined;
  }

  /** What the statements of sql/pull.sql and sql/push.sql need to know about the store. */
  get abilities(): { chains: number; carried: number } {
    const { carries } = this.adapter;
    return {
      chains: Number(carries.includes("superseded_by")),
      carried:
        carries.reduce((bits, column) => bits | Changed[column], 0) & (this.writable ? 127 : ~Changed.confirmed_at),
    };
  }

  /** One pull or push at a time, across processes. */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.throwaway ? work() : withLock(this.own.config, `sync of ${this.own.name}`, work);
  }

  /** A transaction whose changes come from the store, and so don't go back to it. */
  following<T>(work: () => T): T {
    return this.own.transact(() => {
      this.own.prepare("INSERT INTO mirror_following VALUES (1)").run();
      const result = work();
      this.own.prepare("DELETE FROM mirror_following").run();
      return result;
    });
  }

  /** Changes that are no news, such as a line's new number: they are not logged, and cost no approval. */
  quietly(id: string, values: Record<string, string | null>): void {
    const { own } = this;
    const assignments = Object.keys(values).map((column) => `${column} = :${column}`);
    if (assignments.length === 0) return;
    const update = own.prepare(`UPDATE memory SET ${assignments} WHERE id = :id`);
    const head = own.logHead();
    const approver = own.value<string | null>("SELECT approved_by FROM memtend_fact WHERE id = ?", id);
    update.run({ ...values, id });
    own.prepare("DELETE FROM memtend_log WHERE seq > ?").run(head);
    if (approver) own.prepare("UPDATE memtend_fact SET approved_by = ? WHERE id = ?").run(approver, id);
  }
}
