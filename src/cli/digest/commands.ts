import { pipeline } from "node:stream/promises";
import { codeOf } from "../../base/errors.js";
import { changesSince, digest, sendTestMail } from "../../index.js";
import { logToStderr } from "../../process/output.js";
import { type Commands, command, configOf, dryRunOption, print } from "../command.js";

const digestCommand = command({
  usage: "digest",
  about: "Mail, or save, what changed since the last digest",
  options: (yargs) =>
    yargs.options({
      ...dryRunOption,
      html: { type: "boolean", implies: "dry-run", describe: "With --dry-run, print the HTML and not the text" },
      since: {
        type: "string",
        requiresArg: true,
        conflicts: ["html", "json"],
        describe: "Print every change since a date, or a time ago such as 3d, uncut; send nothing",
      },
      test: { type: "boolean", conflicts: ["since", "dry-run"], describe: "Send a test mail, and no digest" },
    }),
  async run(args) {
    const config = configOf(args);
    if (args.test) {
      await sendTestMail(config);
      logToStderr("info", "sent a test mail");
      return undefined;
    }
    if (args.since !== undefined) {
      await pipeline(changesSince(config, args.since, args.store), process.stdout, { end: false }).catch((error) => {
        if (codeOf(error) !== "EPIPE") throw error;
      });
      return undefined;
    }
    const result = await digest(config, { dryRun: args.dryRun, store: args.store, log: logToStderr });
    print(args, result, ({ report }) => (report && args.dryRun ? [report[args.html ? "html" : "text"].trimEnd()] : []));
    return result.exitCode;
  },
});

export const digestCommands: Commands = [digestCommand];
