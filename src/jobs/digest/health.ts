import { backupHealth, describeBackupHealth, describeOffsite } from "../../backups/health.js";
import { Exit, explain } from "../../base/errors.js";
import { DAY, parseStamp } from "../../base/time.js";
import { aimed, pastedCommand } from "../../config/pasted-command.js";
import type { Config } from "../../config/schema.js";
import { isLocked } from "../../state/lock.js";
import { causesOf, type JobName, lastRun, type RunRecord } from "../../state/runs.js";
import { readState } from "../../state/state.js";
import { span } from "../../text/figures.js";

/** Past this age the subject gives a backup's age, and not "ok". */
const FRESH = 2 * DAY;

export interface Health {
  /** For the subject, as in "backup ok". */
  verdicts: string[];
  problems: string[];
  /** Whether a job has failed since the last digest. */
  news: boolean;
  footer: string[];
}

function outcome(config: Config, run: RunRecord): string {
  if (run.finished_at === null) return isLocked(config, run.job) ? "still running" : "killed";
  return run.exit_code === Exit.done ? "ok" : run.exit_code === Exit.attention ? "needs a look" : "failed";
}

function ago(time: string): string {
  const age = Date.now() - parseStamp(time);
  return age < 60_000 ? "just now" : `${span(age)} ago`;
}

/** How the other jobs and the backups are doing. `since` is when the last digest left. */
export function jobHealth(config: Config, weekly: boolean, since = ""): Health {
  const health: Health = { verdicts: [], problems: [], news: false, footer: [] };
  const runs = readState(config, (state) =>
    (["prune", "check", "backup"] satisfies JobName[]).map((job) => ({ job, run: lastRun(state, job) })),
  );
  for (const { job, run } of runs) {
    const title = job.replace(/^./, (first) => first.toUpperCase());
    if (!run) {
      if (job !== "check") health.footer.push(`${title}: has not run yet.`);
      continue;
    }
    const result = outcome(config, run);
    const lines = (run.summary ?? "").split("\n").filter(Boolean).slice(-3).join("; ");
    health.footer.push(`${title}: ${result}, ${ago(run.started_at)}.${result === "needs a look" ? ` ${lines}` : ""}`);
    if (result !== "failed" && result !== "killed") continue;
    health.verdicts.push(`${job} FAILED`);
    const causes = causesOf(run.summary).slice(-3).join("; ") || lines;
    const killed = `was killed. See: ${pastedCommand(config, undefined, ["status"])}`;
    health.problems.push(`The last ${job} ${causes ? `failed: ${causes}` : killed}`);
    health.news ||= run.started_at >= since;
  }

  const { verdict, lines } = backups(config, weekly);
  if (!health.verdicts.includes("backup FAILED")) health.verdicts.push(verdict);
  health.footer.push(...lines.map((line) => aimed(config, line)));
  return health;
}

/** A backup folder that can't be read is something to tell, and no reason to tell nothing. */
function backups(config: Config, weekly: boolean): { verdict: string; lines: string[] } {
  try {
    const health = backupHealth(config);
    const { ok, lines } = describeBackupHealth(health);
    if (weekly || health.offsite.ok === false) lines.push(describeOffsite(health));
    if (!health.newest) return { verdict: "NO BACKUP", lines };
    if (!ok) return { verdict: "backup NEEDS A LOOK", lines };
    return { verdict: health.newest.age > FRESH ? `backup ${span(health.newest.age)} old` : "backup ok", lines };
  } catch (error) {
    const { message, next } = explain(error, "read the backups");
    return { verdict: "backup NEEDS A LOOK", lines: [`${message} ${next}`] };
  }
}
