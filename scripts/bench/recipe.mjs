import { join } from "node:path";
import { entry } from "./measure.mjs";
import { baseline } from "./stores.mjs";

/** The plain recipe's commands, each for a site from stores.mjs. */
export const recipe = {
  prune: ({ db }) => ["sqlite3", "-cmd", ".timeout 5000", db, `.read '${join(baseline, "prune.sql")}'`],
  digest: ({ db }) => [
    "sqlite3",
    db,
    "SELECT id, subject, fact, source FROM memory WHERE created_at > datetime('now', '-1 day')",
  ],
  backup: ({ db }, copy) => ["sqlite3", db, `VACUUM INTO '${copy}'`, `.open '${copy}'`, "PRAGMA integrity_check"],
};

/**
 * A timer's command. From a million facts on, Node ends it, and so the bench, if its heap passes 150 MB.
 * The flag slows Node's start, which would distort a short run.
 */
export function timer(job, { config }, facts) {
  return entry(job, "--config", config).toSpliced(1, 0, ...(facts >= 1e6 ? ["--max-old-space-size=150"] : []));
}
