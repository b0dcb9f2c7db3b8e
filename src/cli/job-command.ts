import type { Config, JobOptions, JobResult } from "../index.js";
import { logToStderr } from "../process/output.js";
import { command, configOf, dryRunOption, print } from "./command.js";

/** A job as a command. Its journal lines go to stderr; `describe` gives what goes to stdout. */
export function jobCommand<Report>(
  usage: string,
  about: string,
  job: (config: Config, options: JobOptions) => Promise<JobResult<Report>>,
  describe: (report: Report, dryRun: boolean) => string[] = () => [],
) {
  return command({
    usage,
    about,
    options: (yargs) => yargs.options(dryRunOption),
    async run(args) {
      const result = await job(configOf(args), { dryRun: args.dryRun, store: args.store, log: logToStderr });
      print(args, result, ({ report }) => (report === undefined ? [] : describe(report, args.dryRun ?? false)));
      return result.exitCode;
    },
  });
}
