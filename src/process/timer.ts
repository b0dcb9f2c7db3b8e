import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Exit, messageOf, usageError } from "../base/errors.js";
import { SECOND } from "../base/time.js";
import { type Config, type JobOptions, type JobResult, loadConfig } from "../index.js";
import { span } from "../text/figures.js";
import { logToStderr, main } from "./output.js";
import { dropToOwner } from "./owner.js";

/** The whole of a timer's entry point. It does without yargs, which takes longer to load than a small job runs. */
export function timer(job: (config: Config, options: JobOptions) => Promise<JobResult<unknown>>): void {
  main(async () => {
    const { retry, ...where } = readArguments();
    const config = loadConfig(where);
    dropToOwner(config);
    const attempt = async () => (await job(config, { log: logToStderr })).exitCode;
    let exitCode = await attempt();
    // systemd can't restart a oneshot service on one exit code without also alerting each time.
    for (const wait of retry ? [15 * SECOND, 60 * SECOND] : []) {
      if (exitCode !== Exit.busy) break;
      logToStderr("warning", `the store is busy; trying again in ${span(wait)}`);
      await sleep(wait);
      exitCode = await attempt();
    }
    return exitCode;
  });
}

function readArguments() {
  try {
    return parseArgs({ options: { config: { type: "string" }, db: { type: "string" }, retry: { type: "boolean" } } })
      .values;
  } catch (error) {
    throw usageError(
      `${messageOf(error)}.`,
      "A timer's entry point takes --config FILE or --db PATH. For more: memtend --help",
    );
  }
}
