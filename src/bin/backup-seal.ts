import { parentPort, workerData } from "node:worker_threads";
import { seal } from "../index.js";

parentPort?.postMessage(seal(workerData.folder, workerData.name));
