import type { Config } from "../config/schema.js";
import { backup } from "./backup/backup.js";
import { check } from "./check/check.js";
import { digest } from "./digest/digest.js";
import type { JobOptions, JobResult } from "./job.js";
import { prune } from "./prune/prune.js";

const jobs: ((config: Config, options: JobOptions) => Promise<JobResult<unknown>>)[] = [backup, check, prune, digest];

/** Every job, in order: backup, check, prune, digest. One that fails doesn't stop the rest. */
export async function runAll(config: Config, options: JobOptions = {}): Promise<JobResult<unknown>[]> {
  const results: JobResult<unknown>[] = [];
  for (const job of jobs) results.push(await job(config, options));
  return results;
}
