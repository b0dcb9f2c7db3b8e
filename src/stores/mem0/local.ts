import { existsSync, statSync } from "node:fs";
import { codeOf, MemtendError } from "../../base/errors.js";
import { whereToSet } from "../../config/load.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { counted } from "../../text/figures.js";
import type { Adapter, Pull } from "../adapter.js";
import { fileStamp } from "../files/fingerprint.js";
import { auditFiles } from "./audit.js";
import { pushChanges } from "./changes.js";
import { callInChild, keepsNoHistory } from "./child.js";
import { eraseInFiles, historyBeyondReach } from "./erase.js";
import { filesOf, findLayout, type Layout } from "./layout.js";
import { LOCKED, unlessLocked } from "./lock.js";
import { hasExpiry, toRow } from "./memory.js";
import { findMemories, memoriesIn, type Point } from "./points.js";
import { databasesOf, restoreFiles, snapshotFiles } from "./snapshot.js";

/** A store in the files of npm's mem0, or of Python's with Qdrant. */
export function openLocal(entry: StoreConfig, config: Config): Omit<Adapter, "verify" | "eraseInSnapshot"> {
  const live = (): Layout => {
    const layout = findLayout(entry);
    if (statSync(layout.vectors, { throwIfNoEntry: false })) return layout;
    throw new MemtendError(
      `cannot open store "${entry.name}": ${layout.vectors} does not exist.`,
      `Correct ${whereToSet(config, entry, entry.vectors ? "vectors" : "path")}, or bring it back: memtend restore`,
    );
  };
  let expiry = false;

  async function read(pull: Pull): Promise<string | undefined> {
    const { vectors, history, qdrant } = live();
    if (!existsSync(history) && !keepsNoHistory(entry)) {
      const usual = qdrant ? "history.db, usually in ~/.mem0" : "memory.db, usually in the agent's working folder";
      pull.warn(`mem0's history (${usual}) was not found. Set \`history\`, or backups and erase miss it.`);
    }
    const state = existsSync(`${vectors}-wal`) ? undefined : fileStamp(vectors);
    const last = JSON.parse(pull.cursor ?? "{}") as { state?: string; expiry?: boolean };
    expiry = last.expiry ?? false;
    if (state !== undefined && state === last.state) {
      pull.keepRest();
      return pull.cursor;
    }
    const unreadable: (string | undefined)[] = [];
    for (const points of memoriesIn(vectors, (id) => unreadable.push(id))) {
      expiry ||= points.some(({ payload }) => hasExpiry(payload));
      pull.put(points.map((point) => toRow(point)));
    }
    if (unreadable.length === 0) return JSON.stringify({ state, expiry });
    pull.warn(
      `${counted(unreadable.length, "row")} of ${vectors} can't be read, such as ${unreadable[0] ?? "one with no id"}.`,
    );
    // A fact that has become unreadable must not pass for deleted.
    if (unreadable.some((id) => id !== undefined && pull.knows(id))) pull.keepRest();
    return JSON.stringify({ expiry });
  }

  return {
    get carries() {
      return expiry ? (["fact", "expires_at"] as const) : (["fact"] as const);
    },
    get hides() {
      return expiry ? (["expired"] as const) : [];
    },
    backupBeforePush: true,
    read: (pull) =>
      read(pull).catch((error) => {
        if (codeOf(error) !== "SQLITE_READONLY_ROLLBACK") throw error;
        throw new MemtendError(
          `cannot read store "${entry.name}": its agent was killed in the middle of a write.`,
          "Start the agent, which undoes that write, then run the command again.",
        );
      }),
    blocked: async () => ((await unlessLocked(findLayout(entry), () => true)) ? undefined : LOCKED),
    push(changes) {
      const layout = live();
      return pushChanges<Point>(
        {
          find: async (ids) => findMemories(layout.vectors, ids),
          call: (calls) => callInChild(entry, layout, calls, config.prune.time_limit),
          toRow: (point) => toRow(point),
        },
        changes,
      );
    },
    async erase(erasure) {
      const layout = live();
      const erased = await unlessLocked(layout, () => eraseInFiles(layout, erasure, "live"));
      return erased
        ? { changed: erased.changed, beyondReach: historyBeyondReach(layout.history, erased.plan) }
        : { waiting: LOCKED, beyondReach: [] };
    },
    files() {
      const layout = findLayout(entry);
      return filesOf(databasesOf(layout), layout.qdrant?.folder);
    },
    snapshot: async (folder) => snapshotFiles(entry, live(), folder),
    restore: async (folder) => restoreFiles(entry, findLayout({ name: entry.name, path: folder })),
    audit: async () => auditFiles(live()),
  };
}
