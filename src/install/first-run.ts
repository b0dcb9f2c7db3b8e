import { existsSync } from "node:fs";
import { MemtendError } from "../base/errors.js";
import type { Log } from "../base/log.js";
import { SECOND } from "../base/time.js";
import type { Installation } from "../systemd/installation.js";
import { ask } from "../systemd/systemctl.js";

/** Runs a service to its end, in its sandbox, and passes on what it wrote to the journal. Throws if it fails. */
export function runService(installation: Installation, unit: string, log: Log): void {
  const since = `--since=@${Date.now() / SECOND}`;
  const { ok } = ask("systemctl", installation, ["start", "--", unit]);
  if (installation.scope === "system") ask("journalctl", installation, ["--sync"]);
  const filter = ok ? ["--identifier=memtend"] : [];
  const journal = ask("journalctl", installation, [`--unit=${unit}`, since, "--output=cat", "--quiet", ...filter]);
  for (const line of journal.stdout.split("\n").filter(Boolean)) log(ok ? "info" : "warning", line);
  if (ok) return;
  const user = installation.scope === "user" ? " --user" : "";
  throw new MemtendError(
    `${unit} failed.`,
    `Put right what it says, then install again. See: journalctl${user} -u ${unit}`,
  );
}

/** Without lingering, a user's timers run only while that user is logged in. */
export function linger(user: string): boolean {
  const enable = ["--no-ask-password", "enable-linger", user];
  return existsSync(`/var/lib/systemd/linger/${user}`) || ask("loginctl", { scope: "system" }, enable).ok;
}
