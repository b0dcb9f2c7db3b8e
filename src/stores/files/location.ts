import { type Stats, statSync } from "node:fs";
import { MemtendError } from "../../base/errors.js";
import { whereToSet } from "../../config/load.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { storePath } from "../sqlite/connect.js";

/** The file or folder of a store, which must be there. */
export function locate(config: Config, entry: StoreConfig): { path: string; stats: Stats } {
  const path = storePath(config, entry);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile() || stats?.isDirectory()) return { path, stats };
  throw new MemtendError(
    `cannot read store "${entry.name}": ${path} ${stats ? "is not a regular file" : "does not exist"}.`,
    `Correct ${whereToSet(config, entry, "path")}, or bring it back: memtend restore`,
  );
}
