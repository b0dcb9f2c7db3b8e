// The child process in which prune runs the user's `extra_sql`.
import { isMainThread, Worker, workerData } from "node:worker_threads";
import { type ExtraSqlTask, executeExtraSql } from "../index.js";

if (isMainThread) {
  new Worker(import.meta.filename, { workerData: process.ppid }).unref();
  process.once("message", (task: ExtraSqlTask) => process.send?.(executeExtraSql(task), () => process.exit()));
} else {
  // Were prune itself killed, a runaway statement would keep the store locked for ever.
  setInterval(() => {
    try {
      process.kill(workerData as number, 0);
    } catch {
      process.kill(process.pid, "SIGKILL");
    }
  }, 100);
}
