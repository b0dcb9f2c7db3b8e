import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { MemtendError } from "../base/errors.js";
import type { Installation } from "./installation.js";

/** Runs one of systemd's tools on the installation's manager. Times in its output are UTC. */
export function ask(tool: string, { scope }: Installation, words: string[]) {
  const { status, stdout, stderr, error } = spawnSync(tool, [...(scope === "user" ? ["--user"] : []), ...words], {
    encoding: "utf8",
    env: { ...process.env, TZ: "UTC", LC_ALL: "C.UTF-8", SYSTEMD_COLORS: "0" },
  });
  return { ok: status === 0, stdout: stdout ?? "", stderr: (error?.message ?? stderr).trim() };
}

export function systemctl(installation: Installation, ...words: string[]): void {
  const { ok, stderr } = ask("systemctl", installation, words);
  if (!ok) throw new MemtendError(`systemctl ${words.join(" ")} failed: ${stderr}`, "See: journalctl -xe");
}

export function systemdRuns(installation: Installation): boolean {
  return existsSync("/run/systemd/system") && ask("systemctl", installation, ["show", "--property=Version"]).ok;
}

/** The first time in a line of systemd's output, in milliseconds. */
export function timeIn(line: string): number | undefined {
  const match = /(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d) UTC/.exec(line);
  return match ? Date.parse(`${match[1]}T${match[2]}Z`) : undefined;
}
