import { Exit } from "../../base/errors.js";
import { type UninstallPlan, uninstall } from "../../index.js";
import { counted } from "../../text/figures.js";
import { shown } from "../../text/shown.js";
import { askYesNo, atTerminal } from "../ask.js";
import { command, dryRunOption, print, yesOption } from "../command.js";
import { showPlan, targetOptions } from "./target.js";

const IDS_SHOWN = 20;

export const uninstallCommand = command({
  usage: "uninstall",
  about: "Remove the timers and the program; stores, backups, state and config stay",
  options: (yargs) =>
    yargs.options({
      detach: { type: "boolean", describe: "Also return each SQLite store to plain, after a backup" },
      ...targetOptions,
      ...dryRunOption,
      ...yesOption,
    }),
  async run(args) {
    const result = await uninstall(args, (plan) => {
      showPlan(args, describePlan(plan));
      return args.yes || args.dryRun || !atTerminal() || askYesNo("Go ahead?");
    });
    print(args, result, ({ removed, installation, stores }) => {
      if (!removed || (!installation && stores.length === 0)) return ["Nothing was changed."];
      return [
        ...stores.map(({ store, backup }) => `${store}: is plain again. What it held before is in ${backup}`),
        ...(installation ? [`Uninstalled. Stores, backups, state and ${installation.configFile} were kept.`] : []),
      ].map(shown);
    });
    return result.removed || args.dryRun ? Exit.done : Exit.failed;
  },
});

function describePlan({ units, program, stores }: UninstallPlan): string[] {
  return [
    ...[...units, ...(program ? [program] : [])].map((path) => `Remove ${path}`),
    ...stores.flatMap(({ store, path, held, trash, misread }) => [
      `${store}: back up ${path}, then take memtend's tables, triggers and rules out of it. Every row of memory stays.`,
      ...(held.length > 0
        ? [
            `  To stay hidden, ${counted(held.length, "held fact")} will be marked as expired: ${held.slice(0, IDS_SHOWN).join(", ")}${held.length > IDS_SHOWN ? ", ..." : ""}`,
            "  To keep one live, first run: memtend approve ID",
          ]
        : []),
      ...(trash > 0 ? [`  The trash, with ${counted(trash, "fact")}, will be in the backup only.`] : []),
      ...(misread > 0
        ? [`  The plain view compares dates as text, and will take ${counted(misread, "live fact")} for expired.`]
        : []),
    ]),
  ];
}
