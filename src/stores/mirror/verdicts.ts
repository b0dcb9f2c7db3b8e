import type { Verdict } from "../adapter.js";
import type { Mirror } from "./mirror.js";

const VERDICTS = `SELECT id, {held m} AS held, iif(superseded_by IS NULL OR {replaced m}, NULL, superseded_by) AS despite
  FROM memory AS m WHERE {held m} OR (superseded_by IS NOT NULL AND NOT {replaced m})`;

/** Tells a store that has a view of its own what the rules say and its rows don't. Call it after a push. */
export async function publishVerdicts(mirror: Mirror): Promise<void> {
  const { own, adapter } = mirror;
  if (!adapter.publish || mirror.store.dryRun) return;
  await mirror.exclusively(async () => {
    const stamp = JSON.stringify([own.meta("epoch"), own.logHead(), own.untrusted]);
    await adapter.publish?.(stamp, () => own.prepare<Verdict>(VERDICTS).all());
  });
}
