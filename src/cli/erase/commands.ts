import { text } from "node:stream/consumers";
import { Exit } from "../../base/errors.js";
import { applyErase, planErase, summarisePlan } from "../../index.js";
import { withoutProgress } from "../../process/progress.js";
import { consent } from "../ask.js";
import { type Commands, command, configOf, dryRunOption, print, yesOption } from "../command.js";
import { filterOf, filterOptions } from "../facts/options.js";
import { planLines, receiptLines } from "./lines.js";

const eraseCommand = command({
  usage: "erase [ids..]",
  about: "Remove facts and their chains from the store and every backup, for good, and prove it",
  options: (yargs) =>
    yargs.positional("ids", { type: "string", array: true, describe: "The facts to erase" }).options({
      matching: {
        type: "string",
        requiresArg: true,
        describe: "Erase every fact that contains this text, in any letter case; - reads it from stdin",
      },
      "user-id": { type: "string", requiresArg: true, describe: "Erase all that a mem0 store has on this user" },
      ...filterOptions,
      ...dryRunOption,
      ...yesOption,
    }),
  async run(args) {
    const config = configOf(args);
    const plan = await planErase(config, {
      ...filterOf(args),
      ids: args.ids?.length ? args.ids : undefined,
      matching: args.matching === "-" ? await readPhrase() : args.matching,
      userId: args.userId,
      store: args.store,
    });
    const summary = summarisePlan(plan);
    if (args.dryRun) {
      print(args, summary, () => (summary.length > 0 ? planLines(summary) : ["Nothing is left to erase."]));
      return Exit.done;
    }
    if (summary.length > 0) {
      (args.json ? process.stderr : process.stdout).write(`${planLines(summary).join("\n")}\n`);
      if (!(await consent(args, "Erase, with no way back?"))) return Exit.done;
    }
    const receipt = await applyErase(config, plan);
    print(args, receipt, receiptLines);
    return receipt.exitCode;
  },
});

/** At a terminal, what is typed is not shown. */
async function readPhrase(): Promise<string> {
  if (!process.stdin.isTTY) return text(process.stdin);
  const { password, isCancel } = await import("@clack/prompts");
  const answer = await withoutProgress(() => password({ message: "The text to erase", output: process.stderr }));
  return isCancel(answer) ? "" : (answer ?? "");
}

export const eraseCommands: Commands = [eraseCommand];
