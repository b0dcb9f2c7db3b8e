import { type Applied, apply } from "../../index.js";
import { logToStderr } from "../../process/output.js";
import { counted, figure } from "../../text/figures.js";
import { shown } from "../../text/shown.js";
import { command, configOf, dryRunOption, print } from "../command.js";

export const applyCommand = command({
  usage: "apply",
  about: "Make the changes that are waiting for a store of another kind",
  options: (yargs) =>
    yargs.options({
      ...dryRunOption,
      "accept-empty": { type: "boolean", describe: "A store that has lost all its facts is meant to be empty" },
    }),
  async run(args) {
    const { store, dryRun, acceptEmpty } = args;
    const { exitCode, stores } = await apply(configOf(args), { store, dryRun, acceptEmpty, log: logToStderr });
    print(args, stores, () =>
      stores.length > 0 || exitCode
        ? stores.map(describe)
        : ["Nothing is waiting: a SQLite store takes each change at once."],
    );
    return exitCode;
  },
});

function describe({ store, made, dropped, waiting, reason }: Applied): string {
  const parts = [
    ...(made > 0 ? [`made ${counted(made, "change")}`] : []),
    ...(dropped > 0 ? [`dropped ${figure(dropped)}`] : []),
    waiting > 0 ? `${counted(waiting, "change waits", "changes wait")}: ${reason}` : "nothing is waiting",
  ];
  return shown(`${store}: ${parts.join("; ")}.`);
}
