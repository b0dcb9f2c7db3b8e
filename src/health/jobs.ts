import { Exit } from "../base/errors.js";
import { HOUR, parseStamp, stamp } from "../base/time.js";
import type { Config } from "../config/schema.js";
import { isLocked } from "../state/lock.js";
import { type JobName, jobNames, lastRun, type RunRecord } from "../state/runs.js";
import { readState } from "../state/state.js";
import { scheduleInterval } from "../systemd/schedule.js";
import { timerStates } from "../systemd/timers.js";

/** A timer may be late by its accuracy, a change of summer time, and the jobs ahead of it. */
const GRACE = 2 * HOUR;

export interface JobStatus {
  job: JobName;
  result: "ok" | "needs a person" | "failed" | "killed" | "running" | "never run";
  last_run: string | null;
  /** The last run's journal lines. */
  summary: string | null;
  overdue: boolean;
  /** Null where no timer is counting. */
  next_run: string | null;
}

/** `since` is when the first store was adopted: a job that has never run is overdue counting from then. */
export function jobStatuses(config: Config, since: string | undefined): JobStatus[] {
  const timers = timerStates(config);
  return jobNames.map((job) => {
    const read = () => readState(config, (state) => lastRun(state, job));
    const unfinished = read()?.finished_at === null;
    const running = unfinished && isLocked(config, job);
    // Read again, since it may have ended between the two looks.
    const run = read();
    const from = run?.started_at ?? since;
    const interval = scheduleInterval(config[job].schedule);
    const next = timers.find((timer) => timer.job === job)?.next;
    return {
      job,
      result: running ? "running" : resultOf(run),
      last_run: run?.started_at ?? null,
      summary: run?.summary ?? null,
      overdue: from !== undefined && interval !== undefined && Date.now() - parseStamp(from) > interval + GRACE,
      next_run: next === undefined ? null : stamp(next),
    };
  });
}

function resultOf(run: RunRecord | undefined): JobStatus["result"] {
  if (!run) return "never run";
  if (run.exit_code === null) return "killed";
  if (run.exit_code === Exit.done) return "ok";
  return run.exit_code === Exit.attention ? "needs a person" : "failed";
}
