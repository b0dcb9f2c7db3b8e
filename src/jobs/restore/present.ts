import { statSync } from "node:fs";
import { codeOf, MemtendError } from "../../base/errors.js";
import { connect, storePath } from "../../stores/sqlite/connect.js";
import { formatVersion } from "../../stores/sqlite/objects.js";
import { requireShape } from "../../stores/sqlite/shape.js";
import type { Store } from "../../stores/sqlite/store.js";
import type { Task } from "./plan.js";

/** A SQLite store as a restore finds it. */
export type Present =
  { found: "sound" | "unusable"; store: Store } | { found: "missing" | "damaged"; store?: undefined };

export function isDamage(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error)) || (error instanceof MemtendError && isDamage(error.cause));
}

export function openPresent({ config, entry }: Task, dryRun: boolean): Present {
  if (!statSync(storePath(config, entry), { throwIfNoEntry: false })) return { found: "missing" };
  let store: Store | undefined;
  try {
    store = connect(config, entry, dryRun);
    formatVersion(store);
    return { found: hasShape(store) ? "sound" : "unusable", store };
  } catch (error) {
    store?.close();
    if (isDamage(error)) return { found: "damaged" };
    throw error;
  }
}

function hasShape(store: Store): boolean {
  try {
    requireShape(store);
    return true;
  } catch (error) {
    if (error instanceof MemtendError) return false;
    throw error;
  }
}
