import { explain } from "../base/errors.js";
import type { Config, StoreConfig } from "../config/schema.js";
import { type OpenOptions, openStore } from "./open.js";
import { connect } from "./sqlite/connect.js";
import type { Store } from "./sqlite/store.js";
import { pendingWork } from "./sqlite/tend.js";
import { withoutWaiting } from "./sqlite/without-waiting.js";

/**
 * Opens a store for a reader, who must not wait for a writer. Adoption and repair need the lock, so while another
 * process holds it the store is read as a dry run reads it.
 */
export async function openForReading(
  config: Config,
  entry: StoreConfig,
  options: Pick<OpenOptions, "log" | "offline">,
): Promise<Store> {
  if (entry.kind !== "sqlite") return openStore(config, entry, options);
  const store = connect(config, entry);
  let whole = false;
  let free: boolean;
  try {
    whole = pendingWork(store).length === 0;
    if (whole) return store;
    free = withoutWaiting(store, () => {});
  } catch (error) {
    throw explain(error, `open store "${entry.name}"`);
  } finally {
    if (!whole) store.close();
  }
  return openStore(config, entry, { ...options, dryRun: !free });
}
