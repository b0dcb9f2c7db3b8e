import type { Config } from "../config/schema.js";
import { init } from "../jobs/init.js";
import { type PruneReport, prune } from "../jobs/prune/prune.js";
import type { InitResult } from "../stores/sqlite/init.js";
import { detach } from "./detach.js";

export interface StorePreview {
  store: string;
  /** Only for a SQLite store. */
  adoption?: InitResult | undefined;
  /** The journal lines of a dry run of prune. */
  lines: string[];
  facts: NonNullable<PruneReport["facts"]>;
}

const sqliteOnly = (config: Config) => ({ ...config, stores: config.stores.filter(({ kind }) => kind === "sqlite") });

/** The parts of installing that open a store. Each runs in a process of the store's owner. */
export const installSteps = {
  async preview(config: Config): Promise<StorePreview[]> {
    const adoptions = await init(sqliteOnly(config), { dryRun: true });
    const previews: StorePreview[] = [];
    for (const { name: store } of config.stores) {
      const adoption = adoptions.find((each) => each.store === store);
      const readable = adoption?.outcome !== "created" && adoption?.outcome !== "lacks columns";
      const run = readable ? await prune(config, { dryRun: true, store }) : undefined;
      previews.push({ store, adoption, lines: run?.lines ?? [], facts: run?.report?.[0]?.facts ?? [] });
    }
    return previews;
  },
  adopt: (config: Config) => init(sqliteOnly(config), { consent: () => true }),
  planDetach: (config: Config) => detach(sqliteOnly(config), true),
  detach: (config: Config) => detach(sqliteOnly(config), false),
};
