import { dirname } from "node:path";
import type { Config } from "../../config/schema.js";
import { span } from "../../text/figures.js";
import { commandEnvironment } from "./environment.js";

const KEPT_OUTPUT = 400;

/**
 * Runs a command of the config with `folder` as `$1` and `$MEMTEND_BACKUP`. Its output goes to the descriptor
 * `output`, if there is one. A failure is thrown with the end of what the command said.
 */
export async function runShell(config: Config, command: string, folder: string, output?: number): Promise<void> {
  const { spawn } = await import("node:child_process");
  const child = spawn("/bin/sh", ["-c", command, "sh", folder], {
    cwd: config.file && dirname(config.file),
    env: { ...commandEnvironment(config), MEMTEND_BACKUP: folder },
    stdio: ["ignore", output ?? "ignore", "pipe"],
    // In a group of its own, so that the time limit reaches whatever it starts.
    detached: true,
  });
  let said = "";
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    said = (said + text).slice(-8 * KEPT_OUTPUT);
  });

  const stop = () => {
    try {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // It has ended by itself.
    }
  };
  const passOn = (signal: NodeJS.Signals) => {
    stop();
    process.kill(process.pid, signal);
  };
  let late = false;
  const limit = setTimeout(
    () => {
      late = true;
      stop();
    },
    Math.min(config.backup.time_limit, 2 ** 31 - 1),
  );
  process.once("SIGINT", passOn).once("SIGTERM", passOn);
  try {
    const ending = await new Promise<number | string | null>((resolve, reject) => {
      child.once("error", reject).once("close", (code, signal) => resolve(code ?? signal));
      // Something that it left running, such as an ssh master, may keep stderr open.
      child.once("exit", () => setTimeout(() => child.stderr?.destroy(), 200).unref());
    });
    if (ending === 0) return;
    const cause = late ? `did not end within ${span(config.backup.time_limit)}` : `ended with ${ending}`;
    const last = said.trim().split("\n").slice(-3).join(" ").slice(-KEPT_OUTPUT);
    throw new Error(`${cause}${last && `, saying "${last}"`}`);
  } finally {
    clearTimeout(limit);
    process.off("SIGINT", passOn).off("SIGTERM", passOn);
  }
}
