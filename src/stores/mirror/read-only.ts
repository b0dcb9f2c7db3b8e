import { MemtendError } from "../../base/errors.js";
import { whereToSet } from "../../config/load.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { shellLine } from "../../text/shell.js";
import { Changed, type Store } from "../sqlite/store.js";

export function readOnlyError(config: Config, entry: StoreConfig): MemtendError {
  if (entry.kind === "mcp-jsonl") {
    return new MemtendError(
      `cannot change store "${entry.name}": its MCP server takes no lock, so memtend only reads the file.`,
      `Have the agent make the change. Or copy it into a SQLite store with ${shellLine(["memtend", "import", entry.path ?? ""])}, and serve that with: memtend mcp`,
    );
  }
  return new MemtendError(
    `cannot change store "${entry.name}": it is read-only.`,
    config.file
      ? `To let memtend change it, set ${whereToSet(config, entry, "write = true")}.`
      : "That takes a config with `write = true`. Start from the memtend.ini in a backup, and name it with --config.",
  );
}

/** Makes every change that would have to reach the store fail on this connection. A confirmation needn't reach it. */
export function refuseChanges(store: Store): void {
  store.db.function("refuse_change", () => {
    throw readOnlyError(store.config, store.entry);
  });
  const conditions = { INSERT: "1", DELETE: "1", UPDATE: store.expand(`{changed OLD} & ~${Changed.confirmed_at}`) };
  for (const [event, condition] of Object.entries(conditions)) {
    store.db.exec(`CREATE TEMP TRIGGER refuse_${event} BEFORE ${event} ON main.memory
      WHEN NOT EXISTS (SELECT 1 FROM mirror_following) AND ${condition} BEGIN SELECT refuse_change(); END`);
  }
}
