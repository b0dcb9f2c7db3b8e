import { packageFile } from "../../package-file.js";
import type { Store } from "../../stores/sqlite/store.js";

/** Below this many rows the WAL stays small, and a thread would cost more than it saves. */
const WORTH_A_THREAD = 10_000;
const WAL_LIMIT_BYTES = 300_000_000;

export interface Checkpointer {
  /** Call after each commit. It returns at once, unless the WAL has to start over before it grows further. */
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
  const waiting: (() => void)[] = [];
  // If the thread fails, say on a full disk, this connection's own checkpoints meet the same fault and report it.
  const ended = new Promise<void>((resolve) => worker.on("error", () => {}).on("exit", () => resolve()));
  worker.on("message", () => waiting.shift()?.());
  const checkpoint = () => {
    worker.postMessage("checkpoint");
    return Promise.race([ended, new Promise<void>((resolve) => waiting.push(resolve))]);
  };

  const limit = WAL_LIMIT_BYTES / (store.value<number>("PRAGMA page_size") ?? 4096);
  store.db.exec("PRAGMA wal_autocheckpoint = 0");
  return {
    async catchUp() {
      const copied = checkpoint();
      if ((store.prepare<{ log: number }>("PRAGMA wal_checkpoint(NOOP)").get()?.log ?? 0) < limit) return;
      await copied;
      finishCheckpoint(store, "RESTART");
    },
    async stop() {
      await checkpoint();
      worker.postMessage("stop");
      await ended;
      store.db.exec("PRAGMA wal_autocheckpoint = 1000");
    },
  };
}

/** These modes block writers while they wait for readers, so the copying is done first, and the wait is brief. */
export function finishCheckpoint(store: Store, mode: "RESTART" | "TRUNCATE"): void {
  const timeout = store.db.pragma("busy_timeout", { simple: true });
  store.db.exec(`PRAGMA wal_checkpoint(PASSIVE); PRAGMA busy_timeout = 20; PRAGMA wal_checkpoint(${mode})`);
  store.db.pragma(`busy_timeout = ${timeout}`);
}
