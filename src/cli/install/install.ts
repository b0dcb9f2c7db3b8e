import { Exit, usageError } from "../../base/errors.js";
import { type InstallOptions, install, locateInstallation, mailFault } from "../../index.js";
import { logToStderr } from "../../process/output.js";
import { shown } from "../../text/shown.js";
import { atTerminal, consent } from "../ask.js";
import { command, dryRunOption, print, yesOption } from "../command.js";
import { describePlan, describeResult } from "./describe.js";
import { askForMail, askForStores } from "./questions.js";
import { showPlan, targetOptions } from "./target.js";

const text = (describe: string) => ({ type: "string", requiresArg: true, describe }) as const;

export const installCommand = command({
  usage: "install",
  about: "Install or upgrade the timers that prune, mail, back up and check",
  options: (yargs) =>
    yargs.options({
      "mail-to": text("Who gets digests and alerts"),
      "mail-from": text("The sender's address"),
      smtp: text("The mail server, as in smtp://me@mail.example.org:587; without it, this machine's"),
      "smtp-password-file": text("A file that holds the mail server's password"),
      mail: { type: "boolean", describe: "--no-mail saves digests instead of mailing them" },
      wal: { type: "boolean", describe: "--no-wal suits a store that a container mounts without its folder" },
      create: { type: "boolean", describe: "Start an empty store if there is none" },
      owner: text("Who runs the jobs, where no store's file says"),
      ...targetOptions,
      ...dryRunOption,
      ...yesOption,
    }),
  async run(args) {
    const repeated = Object.entries(args).find(([key, value]) => key !== "_" && Array.isArray(value));
    if (repeated) throw usageError(`--${repeated[0]} is given twice.`, "Give it once; addresses take commas.");
    if (args.mail === false && (args.mailTo || args.smtp)) {
      throw usageError("--no-mail contradicts --mail-to and --smtp.", "Leave one of them out.");
    }
    for (const [flag, key] of [
      ["mail-to", "to"],
      ["mail-from", "from"],
      ["smtp", "smtp"],
    ] as const) {
      const fault = mailFault(key, args[flag]);
      if (fault) throw usageError(`--${flag} ${fault}.`, "Correct it, and run the command again.");
    }
    const options: InstallOptions = { ...args };
    const { draft } = locateInstallation(options);
    const asking = atTerminal() && !args.yes;
    const harmless = args.dryRun || args.root !== undefined;
    if (asking && args.db === undefined && draft.config.stores.length === 0) {
      Object.assign(options, await askForStores(options));
    }
    if (draft.before === undefined && args.mail !== false && !args.mailTo) {
      if (asking) Object.assign(options, await askForMail(options));
      else if (!harmless && args.db !== undefined) {
        throw usageError("nobody is named to get the digest.", "Add --mail-to ADDRESS, or --no-mail.");
      }
    }

    const result = await install(options, {
      log: logToStderr,
      consent(plan) {
        showPlan(args, describePlan(plan));
        return harmless || consent(args, "Install?");
      },
    });
    const { plan, installed, timers, stopsAtLogout } = result;
    const { version, user, notes, saved, stores } = plan;
    const summary = { installed, version, config: plan.config.file, user, notes, saved, stores, timers };
    print(args, summary, () => describeResult(result).map(shown));
    if (!installed) return args.dryRun ? Exit.done : Exit.failed;
    return stopsAtLogout || (!plan.systemd && args.root === undefined) ? Exit.attention : Exit.done;
  },
});
