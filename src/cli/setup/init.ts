import { Exit } from "../../base/errors.js";
import { aimed, init } from "../../index.js";
import { logToStderr } from "../../process/output.js";
import { counted } from "../../text/figures.js";
import { askYesNo, atTerminal } from "../ask.js";
import { command, configOf, dryRunOption, print, yesOption } from "../command.js";

export const initCommand = command({
  usage: "init",
  about: "Create the store, or adopt the one that is there",
  options: (yargs) => yargs.options({ ...dryRunOption, ...yesOption }),
  async run(args) {
    const config = configOf(args);
    const results = await init(config, {
      store: args.store,
      dryRun: args.dryRun,
      log: logToStderr,
      consent: (statements) =>
        args.yes === true ||
        (atTerminal() && askYesNo(`memtend needs these changes to the database. Make them?\n${statements.join("\n")}`)),
    });
    print(args, results, () => [
      ...results.flatMap((result) => describe(result, args.dryRun)).map((line) => aimed(config, line)),
      ...(config.stores.some(({ kind }) => kind === "sqlite" || kind === "postgres")
        ? ["Expiry and holds work only for an agent that reads live_memory, not memory."]
        : []),
    ]);
    return results.some((result) => result.outcome === "lacks columns" || result.viewLacksRules)
      ? Exit.attention
      : Exit.done;
  },
});

function describe(result: Awaited<ReturnType<typeof init>>[number], dryRun = false): string[] {
  const { store, path, outcome, backup, statements, held } = result;
  if (outcome === "lacks columns") {
    return [
      `${store}: ${path} lacks ${counted(statements.length, "column")}, and was left unchanged. These would add them:`,
      ...statements,
      "An INSERT that names no columns would then need a value for each. To run them, after a backup: memtend init --yes",
    ];
  }
  return [
    ...statements,
    `${store}: ${path} ${outcome === "already adopted" ? "is" : dryRun ? "would be" : "was"} ${outcome}${backup ? `, after a verified backup in ${backup}` : ""}.`,
    ...(held > 0 ? [`Held ${counted(held, "fact")} with a credential in it. See: memtend review`] : []),
    ...(result.viewLacksRules
      ? ["Your own live_memory was kept. It needs the rules that this prints: memtend doctor"]
      : []),
  ];
}
