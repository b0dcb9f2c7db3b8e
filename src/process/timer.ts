import { parseArgs } from "node:util";
import { messageOf, usageError } from "../base/errors.js";
import { loadConfig } from "../config/load.js";
import type { Config } from "../config/schema.js";
import type { JobOptions, JobResult } from "../jobs/job.js";
import { logToStderr, main } from "./output.js";
import { dropToOwner } from "./owner.js";

/** The whole of a timer's entry point. It does without yargs, which takes longer to load than a small job runs. */
export function timer(job: (config: Config, options: JobOptions) => Promise<JobResult<unknown>>): void {
  main(async () => {
    const config = loadConfig(readArguments());
    dropToOwner(config);
    return (await job(config, { log: logToStderr })).exitCode;
  });
}

function readArguments() {
  try {
    return parseArgs({ options: { config: { type: "string" }, db: { type: "string" } } }).values;
  } catch (error) {
    throw usageError(
      `${messageOf(error)}.`,
      "A timer's entry point takes --config FILE or --db PATH. For more: memtend --help",
    );
  }
}
