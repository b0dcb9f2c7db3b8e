import { type Log, silent } from "../base/log.js";
import { chooseStores } from "../config/load.js";
import type { Config } from "../config/schema.js";
import { screen } from "../facts/screen.js";
import { catchUp } from "../search/open.js";
import { withStore } from "../stores/open.js";
import { type InitResult, initSqlite } from "../stores/sqlite/init.js";
import type { Store } from "../stores/sqlite/store.js";

export interface InitOptions {
  store?: string | undefined;
  dryRun?: boolean | undefined;
  log?: Log | undefined;
  /** Asked before columns are added to the user's table. Without it, the table is left unchanged. */
  consent?(statements: string[]): boolean | Promise<boolean>;
}

/** Creates each store, or adopts the one that is there. `held` counts the credentials found in it. */
export async function init(config: Config, options: InitOptions = {}): Promise<(InitResult & { held: number })[]> {
  const { dryRun, log = silent, consent = () => false } = options;
  const results = [];
  for (const entry of chooseStores(config, options.store)) {
    const result =
      entry.kind === "sqlite"
        ? await initSqlite(config, entry, { dryRun, log, consent })
        : await (await import("../stores/mirror/init.js")).initMirrored(config, entry, { dryRun, log });
    const ready = !dryRun && result.outcome !== "lacks columns";
    results.push({ ...result, held: ready ? await withStore(config, entry, { doing: "read", log }, prepare) : 0 });
  }
  return results;
}

/** The index is built now, so that the agent's first question doesn't wait for it. */
async function prepare(store: Store): Promise<number> {
  const held = await screen(store);
  catchUp(store);
  return held;
}
