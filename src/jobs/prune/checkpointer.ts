import { once } from "node:events";
import { statSync } from "node:fs";
import { packageFile } from "../../package-file.js";
import type { Store } from "../../stores/sqlite/store.js";

/** Below this many rows the WAL stays small, and a thread would cost more than it saves. */
const WORTH_A_THREAD = 10_000;
const WAL_LIMIT_BYTES = 250_000_000;

export interface Checkpointer {
  /** Call after each commit. It returns at once, unless the WAL has to be emptied before it grows further. */
  catchUp(): Promise<void>;
  stop(): Promise<void>;
}

/**
 * Copies a large prune's WAL into the database on another thread. Otherwise that work would hold up the prune, or fall
 * to the agent, whose next commit checkpoints whatever it finds.
 */
export async function startCheckpointer(store: Store, rows: number): Promise<Checkpointer | undefined> {
  if (rows < WORTH_A_THREAD || store.value("PRAGMA journal_mode") !== "wal") return undefined;
  const { Worker } = await import("node:worker_threads");
  const worker = new Worker(packageFile("dist/prune-checkpoint.cjs"), { workerData: store.db.name, execArgv: [] });
  const pageSize = store.value<number>("PRAGMA page_size") ?? 4096;
  store.db.exec("PRAGMA wal_autocheckpoint = 0");
  let running: Promise<unknown> | undefined;
  const checkpoint = () => {
    worker.postMessage("checkpoint");
    running = once(worker, "message").finally(() => {
      running = undefined;
    });
    return running;
  };
  return {
    async catchUp() {
      const { log } = store.prepare("PRAGMA wal_checkpoint(NOOP)").get() as { log: number };
      if (log * pageSize < WAL_LIMIT_BYTES) {
        if (!running) checkpoint();
        return;
      }
      await running;
      await checkpoint();
      store.db.exec("PRAGMA wal_checkpoint(PASSIVE)");
    },
    async stop() {
      await running;
      await checkpoint();
      await worker.terminate();
      store.db.exec("PRAGMA wal_autocheckpoint = 1000");
    },
  };
}
