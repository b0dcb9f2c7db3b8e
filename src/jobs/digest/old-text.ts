import { earlierFacts } from "../../backups/earlier.js";
import { MemtendError } from "../../base/errors.js";
import type { Store } from "../../stores/sqlite/store.js";
import { type Change, digestSql } from "./changes.js";
import { textOf, type Words } from "./rows.js";

export interface OldText extends Words {
  /** Why it is in the trash, if it is. */
  reason?: string;
  backup?: string;
}

/** What changed facts said before: from the trash if they are `gone`, else from the last backup that has them. */
export function oldTexts(store: Store, changes: Change[], gone: boolean): Map<string, OldText> {
  // What plain SQL deletes skips the trash, where an earlier fact of that id may lie.
  const ids = changes.filter((change) => gone && change.actor !== null).map((change) => textOf(change.id));
  const trashed = ids.length
    ? store.prepare<OldText & { id: string }>(digestSql("trashed")).all(JSON.stringify(ids))
    : [];
  const found = new Map<string, OldText>(trashed.map((row) => [row.id, row]));
  const wanted = changes.flatMap(({ id, seq, overwritten }) =>
    typeof id === "string" && overwritten !== null && !found.has(id) ? [{ id, seq: gone ? seq : overwritten }] : [],
  );
  try {
    return new Map([...found, ...earlierFacts(store.config, store.name, wanted)]);
  } catch (error) {
    // The backup folder can't be read. The footer says so, and the changes are still told.
    if (error instanceof MemtendError) return found;
    throw error;
  }
}
