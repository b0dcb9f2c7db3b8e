import { usageError } from "../base/errors.js";
import { stamp } from "../base/time.js";
import { settleFindings } from "../checks/findings.js";
import type { Store } from "../stores/sqlite/store.js";
import { maskCredentials } from "../text/credentials.js";
import { countAnswer, noteInReview } from "./answered.js";
import { type Change, changeEach } from "./change.js";
import { type Expiry, expiryOf, lengthOf } from "./expiry.js";
import type { StatedFact } from "./fact.js";

const MAX_EVIDENCE = 2000;

/** Says that live facts are still true. `evidence` is what an agent read; the digest shows it. */
export async function confirmFacts(
  store: Store,
  ids: readonly string[],
  change: Change,
  evidence?: string,
): Promise<StatedFact[]> {
  const kept = evidence === undefined ? null : maskCredentials(evidence).slice(0, MAX_EVIDENCE);
  const confirmed = await changeEach(store, ids, change, ["live"], ({ id }) => {
    const now = stamp();
    countAnswer(store, id, change, ids.length);
    store.prepare("UPDATE memory SET confirmed_at = ? WHERE id = ?").run(now, id);
    noteInReview(store, id, "kept_at", now);
    noteInReview(store, id, "evidence", kept);
  });
  settleFindings(store, [...ids]);
  return confirmed;
}

/** Sets, moves or removes the end date. An expired fact that gets a later one is live again. */
export function expireFacts(
  store: Store,
  ids: readonly string[],
  change: Change,
  expiry: Expiry,
): Promise<StatedFact[]> {
  const expiresAt = expiryOf(store, expiry);
  if (expiresAt === undefined)
    throw usageError("no expiry was given.", "Add --ttl 7d, --expires 2030-01-31 or --never.");
  return changeEach(store, ids, change, ["live", "held", "expired"], ({ id }) => {
    countAnswer(store, id, change, ids.length);
    store.prepare("UPDATE memory SET expires_at = ? WHERE id = ?").run(expiresAt, id);
    if (expiresAt === null) noteInReview(store, id, "kept_at", stamp());
  });
}

export const DEFAULT_SNOOZE = "30d";

/** Keeps facts out of the review queue for a while, and changes nothing else. */
export function snoozeFacts(
  store: Store,
  ids: readonly string[],
  change: Change,
  length = DEFAULT_SNOOZE,
): Promise<StatedFact[]> {
  const until = stamp(Date.now() + lengthOf("--for", length));
  return changeEach(store, ids, change, ["live", "held", "expired"], ({ id }) => {
    countAnswer(store, id, change, ids.length);
    noteInReview(store, id, "snoozed_at", stamp());
    noteInReview(store, id, "snoozed_until", until);
  });
}
