import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { shellLine } from "../../src/text/shell.js";
import { root } from "./site.js";

/** Runs a command in a tmux server of its own. Its exit code is shown when it ends. */
export function atTerminal(site, ...words) {
  const tmux = (...args) =>
    execFileSync("tmux", ["-u", "-S", join(site.dir, "tmux"), "-f", "/dev/null", ...args], { encoding: "utf8" });
  const command = shellLine([process.execPath, join(root, "dist/memtend.cjs"), "--config", site.config, ...words]);
  tmux("new-session", "-d", "-x", "100", "-y", "300", "sh", "-c", `${command}; echo "exit $?"; exec cat`);
  onTestFinished(() => void tmux("kill-server"));
  const screen = () => tmux("capture-pane", "-p", "-J");
  return {
    screen,
    press: (...keys) => tmux("send-keys", ...keys),
    paste: (text) => tmux("set-buffer", text, ";", "paste-buffer", "-p"),
    shows: (pattern) => expect.poll(screen, { timeout: 60_000 }).toMatch(pattern),
  };
}
