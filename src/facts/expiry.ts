import { usageError } from "../base/errors.js";
import { parseAge, stamp } from "../base/time.js";
import type { Store } from "../stores/sqlite/store.js";
import { lastSecond } from "./fact.js";

/** When a fact stops being true. Give at most one. */
export interface Expiry {
  /** A length of time from now, such as "7d" or "12 hours". */
  ttl?: string | undefined;
  /** "2030-01-31" (through the end of that UTC day), or a time, which is UTC unless it names a zone. */
  expires?: string | Date | undefined;
  never?: boolean | undefined;
}

/** The value for `expires_at`: a stamp, null for never, or undefined if no expiry was given. @internal */
export function expiryOf(store: Store, { ttl, expires, never }: Expiry): string | null | undefined {
  if ([ttl !== undefined, expires !== undefined, never].filter(Boolean).length > 1) {
    throw usageError("a fact can have only one expiry.", "Give one of --ttl, --expires and --never.");
  }
  if (ttl !== undefined) return stamp(Date.now() + lengthOf("--ttl", ttl));
  if (expires === undefined) return never ? null : undefined;
  const typed = dateText(expires);
  const time = store.value<string | null>(`SELECT ${lastSecond(":typed")}`, { typed });
  if (time) return time;
  throw usageError(
    `--expires "${typed}" is not a date that can be read for certain.`,
    "Write it as 2030-01-31 or 2030-01-31T09:00+05:30, or give a length of time: --ttl 7d",
  );
}

/** In milliseconds. */
export function lengthOf(option: string, typed: string): number {
  const length = parseAge(String(typed));
  if (length !== undefined) return length;
  throw usageError(
    `${option} "${typed}" is not a length of time that can be read for certain.`,
    "Give a number and its unit, up to 100 years: 90min, 12h, 7d, 2w, 6mo or 1y.",
  );
}

export function dateText(date: string | Date): string {
  return date instanceof Date ? (date.toJSON() ?? String(date)) : String(date);
}
