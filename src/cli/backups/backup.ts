import { backup } from "../../index.js";
import { logToStderr } from "../../process/output.js";
import { command, configOf, dryRunOption, print } from "../command.js";

export const backupCommand = command({
  usage: "backup",
  about: "Write a verified backup of every store, then thin the older ones",
  options: (yargs) =>
    yargs.options({
      ...dryRunOption,
      rehearse: { type: "boolean", describe: "Rehearse a restore now, as the job does once a week" },
      "accept-drop": { type: "boolean", describe: "A sudden drop in rows was meant: take the store as it is for good" },
    }),
  async run(args) {
    const { dryRun, store, acceptDrop, rehearse } = args;
    const result = await backup(configOf(args), { dryRun, store, acceptDrop, rehearse, log: logToStderr });
    print(args, result, ({ report }) => (report?.folder ? [report.folder] : []));
    return result.exitCode;
  },
});
