import { fstatSync } from "node:fs";
import { packageFile } from "../package-file.js";
import { ProgressLine } from "./progress-line.js";

let current: ProgressLine | undefined;

/**
 * Runs `work`. At a terminal, whenever it has printed nothing for a while, a line shows `label` and the time spent.
 * A thread draws it, because SQLite keeps this one from running timers.
 */
export async function withProgress<T>(label: string, work: () => T | Promise<T>): Promise<T> {
  if (current || !process.stderr.isTTY || process.env.TERM === "dumb") return work();
  const { Worker } = await import("node:worker_threads");
  const line = new ProgressLine();
  const workerData = { memory: line.memory, label, width: process.stderr.columns || 80 };
  // The work goes on without the line if its thread can't start.
  const worker = new Worker(packageFile("dist", "progress.cjs"), { workerData }).on("error", () => {});
  worker.unref();
  // What goes into a pipe may reach the terminal too, through a pager.
  const restore = [process.stdout, process.stderr].map((stream) => yieldTo(stream, line));
  current = line;
  try {
    return await work();
  } finally {
    current = undefined;
    line.takeAway();
    for (const undo of restore) undo();
    void worker.terminate();
  }
}

/** For work that waits on the person or lends the terminal to another program. */
export async function withoutProgress<T>(work: () => T | Promise<T>): Promise<T> {
  const line = current;
  line?.takeAway();
  try {
    return await work();
  } finally {
    line?.giveBack();
  }
}

/** Keeps the line out of the way of what is written to `stream`. Returns what ends that. */
function yieldTo(stream: NodeJS.WriteStream, line: ProgressLine): () => void {
  const { write } = stream;
  if (!fstatSync((stream as typeof process.stdout).fd).isFile()) {
    stream.write = (...parts: unknown[]) => {
      line.takeAway();
      try {
        return Reflect.apply(write, stream, parts);
      } finally {
        line.giveBack();
      }
    };
  }
  return () => {
    stream.write = write;
  };
}
