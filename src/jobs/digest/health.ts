import { Exit } from "../../base/errors.js";
import { parseStamp } from "../../base/time.js";
import type { Config } from "../../config/schema.js";
import { isLocked } from "../../state/lock.js";
import { type JobName, lastRun, type RunRecord } from "../../state/runs.js";
import { readState } from "../../state/state.js";
import { span } from "../../text/figures.js";

export interface Health {
  /** For the subject, as in "backup ok". */
  verdicts: string[];
  problems: string[];
  /** Whether a job has failed since the last digest. */
  news: boolean;
  footer: string[];
}

const ago = (time: string) => `${span(Math.max(Date.now() - parseStamp(time), 1000))} ago`;

function outcome(config: Config, run: RunRecord): "ok" | "running" | "killed" | "failed" {
  if (run.finished_at === null) return isLocked(config, run.job) ? "running" : "killed";
  return run.exit_code === Exit.done || run.exit_code === Exit.attention ? "ok" : "failed";
}

/** How the other jobs are doing. `since` is when the last digest left. */
export function jobHealth(config: Config, since = ""): Health {
  const health: Health = { verdicts: [], problems: [], news: false, footer: [] };
  for (const job of ["prune", "backup", "check"] satisfies JobName[]) {
    const run = readState(config, (state) => lastRun(state, job));
    const title = job.replace(/^./, (first) => first.toUpperCase());
    if (!run) {
      if (job !== "check") health.footer.push(`${title}: has not run yet.`);
      if (job === "backup") health.verdicts.push("no backup yet");
      continue;
    }
    const result = outcome(config, run);
    const lines = (run.summary ?? "").split("\n").filter(Boolean).slice(-3).join("; ");
    health.footer.push(`${title}: ${result}, ${ago(run.started_at)}.${lines && result === "ok" ? ` ${lines}` : ""}`);
    if (result === "failed" || result === "killed") {
      health.verdicts.push(`${job} FAILED`);
      health.problems.push(`The last ${job} ${lines ? `failed: ${lines}` : "was killed. See: memtend status"}`);
      health.news ||= run.started_at > since;
    } else if (job === "backup") health.verdicts.push("backup ok");
  }
  return health;
}
