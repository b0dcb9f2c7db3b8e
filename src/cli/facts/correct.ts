import { plainFact } from "../../index.js";
import { shown } from "../../text/shown.js";
import { command, dryRunOption, print } from "../command.js";
import { factLine } from "./lines.js";
import { printChanged, runOnMemory } from "./memory-of.js";
import { expiryOptions, filterOptions, selectionOf } from "./options.js";

export const confirmCommand = command({
  usage: "confirm [ids..]",
  about: "Say that facts are still true",
  options: (yargs) => yargs.options({ ...filterOptions, ...dryRunOption }),
  run: (args) =>
    runOnMemory(args, async (memory) =>
      printChanged(args, await memory.confirm(selectionOf(args)), ["Confirmed", "confirm"]),
    ),
});

export const expireCommand = command({
  usage: "expire [ids..]",
  about: "Set, move or remove the date on which facts stop being true",
  options: (yargs) => yargs.options({ ...expiryOptions, ...filterOptions, ...dryRunOption }),
  run: (args) =>
    runOnMemory(args, async (memory) =>
      printChanged(args, await memory.expire(selectionOf(args), args), ["Set the expiry of", "set the expiry of"]),
    ),
});

export const revertCommand = command({
  usage: "revert <id>",
  about: "Take back a correction, so that the previous fact holds again",
  options: (yargs) =>
    yargs
      .positional("id", { type: "string", demandOption: true, describe: "The wrong correction" })
      .options(dryRunOption),
  run: (args) =>
    runOnMemory(args, async (memory) => {
      const facts = await memory.revert(args.id);
      print(args, facts.map(plainFact), () => [
        `${args.dryRun ? "Would move" : "Moved"} ${shown(args.id)} to the trash, which leaves:`,
        ...facts.map(factLine),
      ]);
    }),
});
