import { MemtendError, usageError } from "../../base/errors.js";
import type { StoreConfig } from "../../config/schema.js";
import type { Erasure, Kind } from "../adapter.js";
import { discoverMem0, recogniseMem0 } from "./discover.js";
import { eraseInFiles, eraseInSharedHistory } from "./erase.js";
import { findLayout } from "./layout.js";
import { openLocal } from "./local.js";
import { openServer } from "./server/adapter.js";
import { eraseInServerSnapshot, isServerSnapshot, verifyServer } from "./server/snapshot.js";
import { verifyFiles } from "./snapshot.js";

const localKeys = ["path", "vectors", "python", "node_project", "node", "mem0_config"] as const;
const serverKeys = ["password_file", "ca_file", "pgvector", "pgvector_password_file", "postgres_bin"] as const;

function refuseStrayKeys(entry: StoreConfig): void {
  const stray = (entry.url ? localKeys : serverKeys).find((key) => entry[key] !== undefined);
  if (!stray) return;
  const where = `under [store.${entry.name}]`;
  throw entry.url
    ? usageError(`\`${stray}\` ${where} is for mem0's local files, and \`url\` for a server.`, "Remove one of them.")
    : usageError(`\`${stray}\` ${where} is for a mem0 server.`, "Add the server's `url`, or remove it.");
}

export const kind: Kind = {
  open(entry, config) {
    refuseStrayKeys(entry);
    const live = entry.url ? openServer(entry) : openLocal(entry, config);
    const { restore } = live;
    // A snapshot is read by what it holds, since the store may have moved, or be known by its name alone.
    const layoutOf = (path: string) => findLayout({ name: entry.name, path });
    return Object.assign(live, {
      verify: async (folder: string) =>
        isServerSnapshot(folder) ? verifyServer(folder) : verifyFiles(layoutOf(folder)),
      async eraseInSnapshot(folder: string, erasure: Erasure) {
        if (isServerSnapshot(folder)) return eraseInServerSnapshot(folder, erasure);
        const { plan, changed } = await eraseInFiles(layoutOf(folder), erasure, "snapshot");
        return eraseInSharedHistory(config, entry.name, folder, plan) || changed;
      },
      async restore(folder: string) {
        if (isServerSnapshot(folder) === Boolean(entry.url)) return restore?.(folder);
        throw new MemtendError(
          `store "${entry.name}" has moved between local files and a server since that backup.`,
          "Restore it elsewhere: memtend restore --to DIR",
        );
      },
    });
  },
  discover: async (places) => discoverMem0(places),
  recognise: async (path, places) => recogniseMem0(path, places),
};
