import { noteOutcome } from "../../backups/health.js";
import type { Backup } from "../../backups/manifest.js";
import { MemtendError, messageOf } from "../../base/errors.js";
import { stamp } from "../../base/time.js";
import { span } from "../../text/figures.js";
import type { Run } from "../job.js";
import { runShell } from "./shell.js";

/** Hands a new backup to the `after` command, as its last argument unless the command says where it goes. */
export async function copyOffsite(run: Run, after: string, backup: Backup): Promise<boolean> {
  const began = performance.now();
  let ok = true;
  try {
    await runShell(run.config, /\$\{?([1@*]|MEMTEND_BACKUP)/.test(after) ? after : `${after} "$1"`, backup.folder);
    run.log("info", `the \`after\` command took the backup in ${span(performance.now() - began)}`);
  } catch (error) {
    ok = false;
    const failure = new MemtendError(
      `cannot copy the backup off-site: the \`after\` command ${messageOf(error)}.`,
      "The backup itself is good. Check `after` under [backup], then run: memtend backup",
    );
    run.fail(error instanceof MemtendError ? error : failure, "copy the backup off-site");
  }
  noteOutcome(run.config, "offsite", { at: stamp(), backup: backup.name, ok });
  return ok;
}
