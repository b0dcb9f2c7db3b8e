import { existsSync } from "node:fs";
import { explain } from "../../base/errors.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { isWritable } from "../../config/sections/store.js";
import { withAdapter } from "../kinds.js";
import type { InitResult } from "../sqlite/init.js";
import { mirrorPath, placeOf } from "./mirror.js";
import { type MirrorOptions, openMirror } from "./open.js";

/** Creates a writable store that is missing, if its kind can, and reads it into its mirror. */
export async function initMirrored(config: Config, entry: StoreConfig, options: MirrorOptions): Promise<InitResult> {
  const known = existsSync(mirrorPath(config, entry));
  const created =
    isWritable(entry) &&
    (await withAdapter(config, entry, (adapter) => adapter.create?.(options.dryRun ?? false)).catch((error) => {
      throw explain(error, `create store "${entry.name}"`);
    }));
  if (!created || !options.dryRun) (await openMirror(config, entry, options)).store.close();
  return {
    store: entry.name,
    path: placeOf(entry),
    outcome: created ? "created" : known ? "already adopted" : "adopted",
    statements: [],
    viewLacksRules: false,
  };
}
