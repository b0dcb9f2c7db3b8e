import { chmodSync, closeSync, fsyncSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { crypto } from "../base/crypto.js";
import { packageFile } from "../package-file.js";
import type { BackedUpFile } from "./manifest.js";

/** Below this, a thread takes longer to start than the file takes to hash. */
const WORTH_A_THREAD = 16 * 1024 * 1024;

/** Never for a live database: closing any descriptor of a file drops the process's POSIX locks on it. */
export function describeFile(folder: string, name: string): BackedUpFile {
  const hash = crypto().createHash("sha256");
  const buffer = Buffer.allocUnsafe(256 * 1024);
  const file = openSync(join(folder, name), "r");
  try {
    let bytes = 0;
    for (let read = readSync(file, buffer); read > 0; read = readSync(file, buffer)) {
      hash.update(buffer.subarray(0, read));
      bytes += read;
    }
    return { name, bytes, sha256: hash.digest("hex") };
  } finally {
    closeSync(file);
  }
}

/** Waits until a file, or a folder's list of names, is on the disk. */
export function flush(path: string): void {
  const file = openSync(path, "r");
  try {
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}

/** Makes a finished file private and durable, and describes it for the manifest. */
export function seal(folder: string, name: string): BackedUpFile {
  chmodSync(join(folder, name), 0o600);
  flush(join(folder, name));
  return describeFile(folder, name);
}

/** Seals a file while `check` reads it. */
export async function sealBeside<T>(folder: string, name: string, check: () => T): Promise<[T, BackedUpFile]> {
  if (statSync(join(folder, name)).size < WORTH_A_THREAD) return [check(), seal(folder, name)];
  const { Worker } = await import("node:worker_threads");
  const worker = new Worker(packageFile("dist", "backup-seal.cjs"), { workerData: { folder, name }, execArgv: [] });
  const sealed = new Promise<BackedUpFile>((resolve, reject) => worker.once("message", resolve).once("error", reject));
  try {
    return [check(), await sealed];
  } finally {
    await sealed.catch(() => {});
  }
}
