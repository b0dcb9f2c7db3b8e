import { parentPort, workerData } from "node:worker_threads";
import { seal } from "../index.js";

seal(workerData.folder, workerData.name).then((file) => parentPort?.postMessage(file));
