import { openDatabase } from "../../base/database.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import type { Erased, Erasure } from "../adapter.js";
import { withAdapter } from "../kinds.js";
import { Store } from "../sqlite/store.js";
import { setMirrorMeta } from "./last-pull.js";
import { mirrorOf } from "./mirror.js";
import { readOnlyError } from "./read-only.js";

/** The store's own ids for these facts. One that has left the store may be in its history under the mirror's id. */
export function storeIds(store: Store, ids: string[]): string[] {
  return ids.map((id) => store.value<string>("SELECT key FROM mirror_row WHERE id = ?", id) ?? id);
}

/**
 * Erases in the store itself, ahead of the mirror. `files` are the store's, to be searched afterwards. While the
 * result is `waiting`, deleting the facts from the mirror queues their removal for `apply`.
 */
export async function eraseInStore(store: Store, erasure: Erasure): Promise<Erased & { files: string[] }> {
  const mirror = mirrorOf(store);
  const { adapter, own } = mirror;
  if (!mirror.writable) {
    // What the store has already lost can still be erased from the mirror and the backups.
    const present = erasure.ids.some((key) => own.value("SELECT 1 FROM mirror_row WHERE key = ?", key));
    if (present || erasure.userId !== undefined) throw readOnlyError(store.config, store.entry);
    return { beyondReach: [], files: adapter.files() };
  }
  return mirror.exclusively(async () => {
    const obstacle = await adapter.blocked?.();
    const erased = obstacle || !adapter.erase ? undefined : await adapter.erase(withVerdicts(erasure, own));
    if (erased && !erased.waiting) {
      own.transact(() => {
        for (const key of erasure.ids) own.prepare("DELETE FROM mirror_row WHERE key = ?").run(key);
        setMirrorMeta(own, "cursor", undefined);
      });
    }
    return {
      ...(erased ?? { waiting: obstacle ?? "this kind of store can't be erased from", beyondReach: [] }),
      files: adapter.files(),
    };
  });
}

/** Erases in a private copy of a backup's `NAME/` folder, after its `NAME.db`. Returns whether anything changed. */
export function eraseInSnapshot(
  config: Config,
  entry: StoreConfig,
  folder: string,
  erasure: Erasure,
): Promise<boolean> {
  return withAdapter(config, entry, async (adapter) => {
    const copy = new Store(openDatabase(`${folder}.db`, { readonly: true }), config, entry, true);
    try {
      return await adapter.eraseInSnapshot(folder, withVerdicts(erasure, copy));
    } finally {
      copy.close();
    }
  });
}

export function withVerdicts(erasure: Erasure, mirror: Store): Erasure {
  return {
    ...erasure,
    isReplaced: (id) => mirror.value("SELECT {replaced m} FROM memory AS m WHERE id = ?", id) !== 0,
  };
}
