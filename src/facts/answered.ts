import { stamp } from "../base/time.js";
import type { Act, Store } from "../stores/sqlite/store.js";
import { isAgent } from "./change.js";
import { isDue } from "./queue-due.js";

type ReviewColumn = "answered_at" | "snoozed_at" | "snoozed_until" | "kept_at" | "evidence";

export function noteInReview(store: Store, id: string, column: ReviewColumn, value: string | null): void {
  store
    .prepare(
      `INSERT INTO memtend_review (id, ${column}) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET ${column} = excluded.${column}`,
    )
    .run(id, value);
}

/** More facts than this in one command are a clean-up, not a review. */
const MAX_ANSWERS = 100;

/**
 * Counts a change, one of `among`, towards the week's review if the fact was due, whichever command makes it. Call it
 * before the change. An agent's everyday corrections would use up the person's share, so they don't count.
 */
export function countAnswer(store: Store, id: string, act: Act, among = 1): void {
  if (among > MAX_ANSWERS || (isAgent(act) && act.action !== "confirm")) return;
  if (isDue(store, id)) noteInReview(store, id, "answered_at", stamp());
}
