import { worstExit } from "../../base/errors.js";
import { runAll } from "../../index.js";
import { logToStderr } from "../../process/output.js";
import { command, configOf, dryRunOption, print } from "../command.js";

export const runCommand = command({
  usage: "run",
  about: "Run every job in order: backup, check, prune, digest",
  options: (yargs) => yargs.options(dryRunOption),
  async run(args) {
    const results = await runAll(configOf(args), { dryRun: args.dryRun, store: args.store, log: logToStderr });
    print(args, results, () => []);
    return worstExit(results.map((result) => result.exitCode));
  },
});
