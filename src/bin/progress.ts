import { workerData } from "node:worker_threads";
import { ProgressLine } from "../process/progress-line.js";

const QUIET_MS = 1500;
const FRAME_MS = 125;
const FRAMES = "|/-\\";

const { memory, label, width } = workerData as { memory: SharedArrayBuffer; label: string; width: number };
const line = new ProgressLine(memory);
let seen = line.interruptions;
let quietSince = performance.now();
let frame = 0;

setInterval(() => {
  if (line.interruptions !== seen) {
    seen = line.interruptions;
    quietSince = performance.now();
  }
  const quiet = performance.now() - quietSince;
  if (quiet < QUIET_MS) return;
  line.draw(`${FRAMES[frame++ % FRAMES.length]} ${label}, ${Math.round(quiet / 1000)} s`.slice(0, width - 1), seen);
}, FRAME_MS);
