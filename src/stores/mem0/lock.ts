import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { MemtendError, messageOf } from "../../base/errors.js";
import type { Layout } from "./layout.js";

export const LOCKED = "the Python agent is running, and holds the lock of its Qdrant folder";

const TAKEN = 75;

/**
 * Runs `work` with the lock that Qdrant takes, or returns undefined if the agent has it. That agent works from RAM,
 * and would write back whatever was changed under it. npm's mem0 has no such lock, and needs none.
 */
export async function unlessLocked<T>({ qdrant }: Layout, work: () => T | Promise<T>): Promise<T | undefined> {
  const file = qdrant && join(qdrant.folder, ".lock");
  if (!file || !existsSync(file)) return work();
  // Node has no flock(2). The child holds the lock until its stdin closes, so it ends with us, however we end.
  const holder = spawn("flock", ["--nonblock", `--conflict-exit-code=${TAKEN}`, file, "sh", "-c", "echo; read _"], {
    stdio: ["pipe", "pipe", "ignore"],
  });
  const ended = once(holder, "close");
  const failure = (why: string) =>
    new MemtendError(`cannot lock ${file}: ${why}.`, "Check that this user may read it, and install util-linux.");
  const [code] = await Promise.race([ended, once(holder.stdout, "data").then(() => [0])]).catch((error) => {
    throw failure(messageOf(error));
  });
  if (code === TAKEN) return undefined;
  if (code !== 0) throw failure(`flock exited with ${code}`);
  try {
    return await work();
  } finally {
    holder.stdin.end();
    await ended;
  }
}
