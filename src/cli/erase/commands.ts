import { isUtf8 } from "node:buffer";
import { buffer } from "node:stream/consumers";
import { Exit, usageError } from "../../base/errors.js";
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
  if (!process.stdin.isTTY) {
    const bytes = await buffer(process.stdin);
    // Misread, it would match nothing, and the receipt would call that clean.
    if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString();
    throw usageError("the text on stdin is not UTF-8; nothing was changed.", "Save it as UTF-8, then try again.");
  }
  const { password, isCancel } = await import("@clack/prompts");
  const answer = await withoutProgress(() => password({ message: "The text to erase", output: process.stderr }));
  return isCancel(answer) ? "" : (answer ?? "");
}

export const eraseCommands: Commands = [eraseCommand];
