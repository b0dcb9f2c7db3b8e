import { onTestFinished } from "vitest";
import { loadConfig } from "../../src/config/load.js";
import { openStore } from "../../src/stores/open.js";
import { createSite } from "./site.js";

/** The site's store, open in this process until the test ends. */
export async function storeOf(site, options) {
  const config = loadConfig({ config: site.config });
  const store = await openStore(config, config.stores[0], options);
  onTestFinished(() => store.db.open && store.close());
  return store;
}

/** A site whose store is adopted and open. */
export async function openSite(options) {
  const site = createSite(options);
  return { ...site, store: await storeOf(site) };
}
