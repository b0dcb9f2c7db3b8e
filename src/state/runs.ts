import type { ExitCode } from "../base/errors.js";
import { stamp } from "../base/time.js";
import type { State } from "./state.js";

/** In the order in which they run. */
export const jobNames = ["backup", "check", "prune", "digest"] as const;
export type JobName = (typeof jobNames)[number];

const RUNS_KEPT = 100;

export interface RunRecord {
  job: JobName;
  started_at: string;
  /** Null while the job runs, and for ever if it was killed. */
  finished_at: string | null;
  exit_code: ExitCode | null;
  summary: string | null;
}

/** Marks, in a run's summary, a line that says why it failed. */
export const CAUSE = "Error: ";

export function causesOf(summary: string | null): string[] {
  return (summary ?? "").split("\n").flatMap((line) => (line.startsWith(CAUSE) ? line.slice(CAUSE.length) : []));
}

export function startRun(state: State, job: JobName): number {
  return Number(state.prepare("INSERT INTO run (job, started_at) VALUES (?, ?)").run(job, stamp()).lastInsertRowid);
}

export function finishRun(state: State, seq: number, exitCode: ExitCode, summary: string): void {
  state.transaction(() => {
    const job = state
      .prepare("UPDATE run SET finished_at = ?, exit_code = ?, summary = ? WHERE seq = ? RETURNING job")
      .pluck()
      .get(stamp(), exitCode, summary, seq);
    state
      .prepare("DELETE FROM run WHERE seq IN (SELECT seq FROM run WHERE job = ? ORDER BY seq DESC LIMIT -1 OFFSET ?)")
      .run(job, RUNS_KEPT);
  })();
}

export function lastRun(state: State, job: JobName): RunRecord | undefined {
  return state
    .prepare<[string], RunRecord>(
      "SELECT job, started_at, finished_at, exit_code, summary FROM run WHERE job = ? ORDER BY seq DESC LIMIT 1",
    )
    .get(job);
}
