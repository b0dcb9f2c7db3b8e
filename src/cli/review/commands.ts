import { DEFAULT_SNOOZE, describeBacklog, plainFact } from "../../index.js";
import { withoutProgress } from "../../process/progress.js";
import { atTerminal } from "../ask.js";
import { type Commands, command, dryRunOption, print } from "../command.js";
import { note, printChanged, runOnMemory } from "../facts/memory-of.js";
import { filterOptions, selectionOf } from "../facts/options.js";
import { queueLines } from "./lines.js";
import { reviewAtTerminal } from "./sitting.js";

const reviewCommand = command({
  usage: "review",
  about: "Go through the facts that need you, one key each; piped, print the queue",
  options: (yargs) =>
    yargs.options({ more: { type: "boolean", describe: "Go on past this week's share" }, ...dryRunOption }),
  run(args) {
    const asking = atTerminal() && process.stdout.isTTY && !args.json && !args.dryRun;
    return runOnMemory({ ...args, dryRun: !asking }, async (memory) => {
      const queue = await memory.review({ more: args.more });
      if (asking && queue.items.length > 0) return withoutProgress(() => reviewAtTerminal(memory, queue));
      const items = queue.items.map((item) => ({ ...plainFact(item), reason: item.reason }));
      print(args, items, () => queueLines(memory.config, queue));
      if (args.json) note(describeBacklog(queue));
    });
  },
});

const approveCommand = command({
  usage: "approve [ids..]",
  about: "Release held facts to the agent",
  options: (yargs) => yargs.options({ ...filterOptions, ...dryRunOption }),
  run: (args) =>
    runOnMemory(args, async (memory) =>
      printChanged(args, await memory.approve(selectionOf(args)), ["Approved", "approve"]),
    ),
});

const snoozeCommand = command({
  usage: "snooze [ids..]",
  about: "Keep facts out of review for a while",
  options: (yargs) =>
    yargs.options({
      for: { type: "string", requiresArg: true, default: DEFAULT_SNOOZE, describe: "For how long; 0 ends a snooze" },
      ...filterOptions,
      ...dryRunOption,
    }),
  run: (args) =>
    runOnMemory(args, async (memory) =>
      printChanged(args, await memory.snooze(selectionOf(args), { for: args.for }), ["Snoozed", "snooze"]),
    ),
});

export const reviewCommands: Commands = [reviewCommand, approveCommand, snoozeCommand];
