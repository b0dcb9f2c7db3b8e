import { existsSync } from "node:fs";
import { usageError } from "../base/errors.js";
import { Roots } from "../checks/roots.js";
import type { Config } from "../config/schema.js";
import { isHeldText } from "../search/lookups.js";
import type { Store } from "../stores/sqlite/store.js";
import { isUntrusted } from "./insert.js";

const FOR_THE_USER = "Only the user can decide on it. Tell them that it waits in their review.";

/** The source to store for what an agent says. A file counts as a tool's output unless it lies under the roots. */
export function sourceFromAgent(config: Config, said: string, client: string): string {
  const source = said.trim();
  if (/^(user|tool|web)$/i.test(source)) return `${source.toLowerCase()}:${client}`;
  if (!/^file:/i.test(source)) return source;
  // Any relative name, "~/Downloads/page.md" too, leads under a root: only a file that is there can have been read.
  const file = new Roots(config).fileOfSource(source);
  return file !== undefined && existsSync(file) ? source : `tool:${source}`;
}

/** Saying a held fact again, from a better source, must not make it live. */
export function refuseHeldText(store: Store, fact: string, source: string): void {
  if (isUntrusted(store, source) || !isHeldText(store, fact)) return;
  throw usageError("nothing was stored: a fact with these words is held.", FOR_THE_USER);
}

/** Refuses, in words that hold nothing from the store, a change that is not an agent's to make. */
export function refuseUnlessAgents(store: Store, id: string, action: "replace" | "forget" | "confirm"): void {
  const row = store
    .prepare<{ state: string; held: number; flagged: number }>(
      `SELECT {state m} AS state, {held m} AS held,
         EXISTS (SELECT 1 FROM memtend_fact AS f WHERE f.id = +m.id AND f.approved_by = 'adoption') AS flagged
       FROM memory AS m WHERE id = ?`,
    )
    .get(id);
  const refuse = (cause: string, next: string) => usageError(`cannot ${action} that fact: ${cause}.`, next);
  if (!row) throw refuse("no fact has this id", "Use an id that recall or review_queue gave.");
  if (row.state === "replaced") throw refuse("it has been replaced", "Recall the current one, and use its id.");
  // An expired fact can be held too, and a replacement would inherit its subject.
  if (row.held) throw refuse("it is held", FOR_THE_USER);
  if (action !== "confirm") return;
  if (row.flagged) throw refuse("its source is untrusted", FOR_THE_USER);
  if (row.state === "expired") throw refuse("it has expired", "If it still holds, remember it again.");
}
