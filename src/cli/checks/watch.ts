import { describeFinding, placeOf, unwatch, type Watch, watch, watches } from "../../index.js";
import { advice, logToStderr } from "../../process/output.js";
import { shellWord } from "../../text/shell.js";
import { shown } from "../../text/shown.js";
import { command, configOf, dryRunOption, print } from "../command.js";
import { watchOptions } from "./options.js";

const ids = { type: "string", array: true, demandOption: true, describe: "The facts' ids" } as const;

function aim(watched: Parameters<typeof placeOf>[0]): string {
  return `${placeOf(watched)} for ${watched.expect === null ? "any change" : `"${watched.expect}"`}`;
}

export const watchCommand = command({
  usage: "watch <ids..>",
  about: "Tie a fact to a file or probe that each check reads",
  options: (yargs) =>
    yargs.positional("ids", ids).options({
      ...watchOptions,
      renew: {
        type: "boolean",
        conflicts: Object.keys(watchOptions),
        describe: "Set the fact's idle watch again, for the text that it has now",
      },
      ...dryRunOption,
    }),
  async run(args) {
    const set = await watch(configOf(args), args.ids, args);
    print(args, set, () =>
      set.map((each) => shown(`${each.id} ${args.dryRun ? "would watch" : "watches"} ${aim(each)}.`)),
    );
    for (const warning of new Set(set.map((each) => each.warning))) if (warning) logToStderr("warning", warning);
    return undefined;
  },
});

export const unwatchCommand = command({
  usage: "unwatch <ids..>",
  about: "Remove a fact's watch",
  options: (yargs) => yargs.positional("ids", ids).options(dryRunOption),
  async run(args) {
    print(args, await unwatch(configOf(args), args.ids, args), (removed) =>
      removed.map(({ id, held }) =>
        shown(
          `${args.dryRun ? "Would remove" : "Removed"} the watch of ${id}.${held ? ` ${advice("It stays held until: memtend approve")} ${shellWord(id)}` : ""}`,
        ),
      ),
    );
    return undefined;
  },
});

export const watchesCommand = command({
  usage: "watches",
  about: "List the watched facts, with what their checks have seen",
  options: (yargs) => yargs,
  async run(args) {
    const config = configOf(args);
    const describe = (each: Watch) => [
      `${config.stores.length > 1 ? `${each.store}: ` : ""}${shown(each.id)}  ${shown(each.fact)}`,
      `  watches ${shown(aim(each))}${each.implied ? ", as its source" : ""}`,
      `  ${shown(condition(each))}`,
    ];
    print(args, await watches(config, args), (all) =>
      all.length > 0
        ? all.flatMap(describe)
        : [advice("No fact is watched. To watch one: memtend watch ID --file PATH --expect TEXT")],
    );
    return undefined;
  },
});

function condition({ id, finding, lapsed, seen }: Watch): string {
  if (finding) return `${finding.kind === "mismatch" ? "HELD: " : ""}${describeFinding(finding)}`;
  if (lapsed) return `${advice("idle until: memtend watch")} ${shellWord(id)} --renew`;
  if (seen === "") return "shows nothing, which confirms nothing";
  return seen === null ? "not seen to agree yet" : `last agreed with "${seen}"`;
}
