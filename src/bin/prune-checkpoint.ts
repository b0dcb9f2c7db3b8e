// The thread on which a large prune checkpoints.
import { parentPort, workerData } from "node:worker_threads";
import { openDatabase } from "../base/database.js";

const db = openDatabase(workerData as string, { fileMustExist: true });
parentPort?.on("message", (order: "checkpoint" | "stop") => {
  if (order === "checkpoint") {
    db.pragma("wal_checkpoint(PASSIVE)");
    parentPort?.postMessage("done");
  } else {
    db.close();
    parentPort?.close();
  }
});
