import type { Adapter } from "../adapter.js";
import type { Store } from "../sqlite/store.js";

/** What a mirror remembers of its last pull. */
export interface LastPull {
  at: string;
  /** Where the store was. The cursor is worth nothing anywhere else. */
  place: string;
  problems: string[];
  hides: Adapter["hides"];
}

export function lastPull(store: Store): LastPull | undefined {
  const text = mirrorMeta(store, "pull");
  return text === undefined ? undefined : (JSON.parse(text) as LastPull);
}

export function mirrorMeta(store: Store, key: "pull" | "cursor" | "changed_at"): string | undefined {
  return store.value<string>("SELECT value FROM mirror_meta WHERE key = ?", key);
}

export function setMirrorMeta(store: Store, key: "pull" | "cursor" | "changed_at", value: string | undefined): void {
  if (value === undefined) store.prepare("DELETE FROM mirror_meta WHERE key = ?").run(key);
  else store.prepare("REPLACE INTO mirror_meta VALUES (?, ?)").run(key, value);
}
