import { join } from "node:path";

/** A file shipped with memtend. This module and every bundle in `dist` lie one folder below the package's root. */
export function packageFile(...parts: string[]): string {
  return join(import.meta.dirname, "..", ...parts);
}
