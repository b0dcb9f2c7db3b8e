import * as v from "valibot";
import { backupSection } from "./sections/backup.js";
import { checkSection, probeSection } from "./sections/check.js";
import { digestSection } from "./sections/digest.js";
import { pruneSection } from "./sections/prune.js";
import { reviewSection } from "./sections/review.js";
import { storeSection } from "./sections/store.js";
import { trustSection } from "./sections/trust.js";
import { age, path, setting } from "./values.js";

const sectionName = v.pipe(v.string(), v.regex(/^[a-z][\w-]{0,63}$/i, "must be named with letters, digits, - and _"));

function named<S extends v.GenericSchema>(section: S) {
  return v.optional(v.record(sectionName, section, "must be a section"), {});
}

/** Everything that the config file may hold. Relative paths start at `folder`. */
export const configSchema = (folder: string) =>
  v.strictObject({
    state_dir: setting(path(folder), "The folder for runs, tombstones, saved digests and the search index."),
    store: named(storeSection(folder)),
    prune: v.optional(pruneSection(folder), {}),
    digest: v.optional(digestSection(folder), {}),
    backup: v.optional(backupSection(folder), {}),
    review: v.optional(reviewSection(), {}),
    trust: v.optional(trustSection(), {}),
    check: v.optional(checkSection(folder), {}),
    probe: named(probeSection()),
    ttl: v.optional(v.record(v.string(), age, "must be a section"), {}),
  });

type Settings = v.InferOutput<ReturnType<typeof configSchema>>;

/** One `[store.NAME]` section. */
export type StoreConfig = Settings["store"][string] & { name: string };

/** The config with its defaults filled in. Keys are spelt as in the file; durations are milliseconds. */
export interface Config extends Omit<Settings, "store"> {
  /** Undefined for a store opened by its path alone. */
  file: string | undefined;
  /** How the file was found: "--config", "MEMTEND_CONFIG", "the XDG folder", "/etc", or "--db" if there is none. */
  origin: string;
  state_dir: string;
  backup: Settings["backup"] & { dir: string };
  stores: StoreConfig[];
  /** Every section with a `snapshot` command, whether or not it holds facts. */
  snapshots: { name: string; snapshot: string }[];
}
