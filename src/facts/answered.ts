import { stamp } from "../base/time.js";
import type { Act, Store } from "../stores/sqlite/store.js";
import { isAgent } from "./change.js";

export type ReviewColumn = "answered_at" | "snoozed_until" | "kept_at" | "evidence";

export function noteInReview(store: Store, id: string, column: ReviewColumn, value: string | null): void {
  store
    .prepare(
      `INSERT INTO memtend_review (id, ${column}) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET ${column} = excluded.${column}`,
    )
    .run(id, value);
}

/**
 * Counts a change towards the week's review if the fact was due, whichever command makes it. Call it before the
 * change. An agent's everyday corrections are no review, and would use up the person's share.
 */
export function countAnswer(store: Store, id: string, act: Act): void {
  if (isAgent(act) && act.action !== "confirm") return;
  if (
    store.value(
      "SELECT {instant confirmed_at} < julianday(?) FROM memory WHERE id = ?",
      stamp(Date.now() - store.config.review.after),
      id,
    )
  )
    noteInReview(store, id, "answered_at", stamp());
}
