import { Exit } from "../../base/errors.js";
import { type Inspection, inspect } from "../../index.js";
import { counted, figure } from "../../text/figures.js";
import { shown, visible } from "../../text/shown.js";
import { command, print } from "../command.js";
import { surveyLines } from "./survey-lines.js";

export const inspectCommand = command({
  usage: "inspect <path>",
  about: "Describe any SQLite file, and audit a store; needs no config, and changes nothing",
  options: (yargs) =>
    yargs.positional("path", { type: "string", demandOption: true, describe: "A file or a store's folder" }),
  async run(args) {
    const inspection = await inspect(args.path);
    print(args, inspection, ({ databases, store }) =>
      [
        ...databases.flatMap((database) => [...describe(database), ""]),
        ...(store ? [...surveyLines(store, false), "", ...store.config.split("\n").map(visible), ""] : []),
      ].slice(0, -1),
    );
    if (inspection.store?.facts !== null) return Exit.done;
    return inspection.databases.length > 0 ? Exit.attention : Exit.failed;
  },
});

function describe({ file, tables, schema, changes }: Inspection["databases"][number]): string[] {
  const width = Math.max(0, ...tables.map(({ name }) => name.length));
  const events = Object.entries(changes?.events ?? {});
  const rows = (changes?.last ?? []).map((row) =>
    Object.entries(row)
      .filter(([, value]) => value !== null)
      .map(([name, value]) => `${name}: ${value}`)
      .join(" | "),
  );
  return [
    `${file} (SQLite)`,
    "Tables",
    ...tables.map(
      ({ name, rows }) => `  ${name.padEnd(width)}  ${rows === null ? "needs an extension" : counted(rows, "row")}`,
    ),
    "Schema",
    ...schema.map((statement) => `  ${statement.replace(/\s+/g, " ")};`),
    ...(changes
      ? [
          events.length > 0
            ? `Last changes, from ${changes.table}`
            : `Newest rows of ${changes.table}; no table records changes`,
        ]
      : []),
    ...rows.map((row) => `  ${row}`),
    ...(events.length > 0
      ? ["Counts by event", `  ${events.map(([name, count]) => `${name} ${figure(count)}`).join(", ")}`]
      : []),
  ].map(shown);
}
