import { Exit } from "../../base/errors.js";
import { type ImportReport, importFrom } from "../../index.js";
import { advice, logToStderr } from "../../process/output.js";
import { counted, figure } from "../../text/figures.js";
import { shown } from "../../text/shown.js";
import { command, configOf, dryRunOption, print } from "../command.js";

const NAMED = 20;

export const importCommand = command({
  usage: "import <path>",
  about: "Copy the facts of another store, or of an export, into this one",
  options: (yargs) =>
    yargs.options(dryRunOption).positional("path", {
      type: "string",
      demandOption: true,
      describe: "A SQLite store, notes, an MCP memory file, a mem0 folder, or JSON Lines (- for stdin)",
    }),
  async run(args) {
    const { store, dryRun } = args;
    const report = await importFrom(configOf(args), args.path, { store, dryRun, log: logToStderr });
    print(args, report, () => describe(report, dryRun).map(shown));
    return report.conflicts.length + report.unread.length + report.waiting > 0 ? Exit.attention : Exit.done;
  },
});

function describe(report: ImportReport, dryRun = false): string[] {
  const { store, imported, held, present, erased, conflicts, columnsAdded } = report;
  const where = (count: number, line: string) => (count > 0 ? [line] : []);
  return [
    `${store}: ${dryRun ? "would import" : "imported"} ${counted(imported, "fact")}${present > 0 ? `; it has ${figure(present)} already` : ""}.`,
    ...where(held, advice(`Held among them: ${figure(held)}. See: memtend review`)),
    ...where(
      report.unreadableDates,
      `With a date that can't be read, and is kept as text: ${figure(report.unreadableDates)}. Write dates as 2030-01-31.`,
    ),
    ...where(erased, `Left out, because they were erased: ${figure(erased)}.`),
    ...where(columnsAdded.length, `New columns: ${columnsAdded.join(", ")}.`),
    ...conflicts.slice(0, NAMED).map(({ id, cause }) => `Left out ${id}: ${cause}.`),
    ...where(conflicts.length - NAMED, `And ${figure(conflicts.length - NAMED)} more; --json names them all.`),
    ...where(
      report.waiting,
      advice(`Not taken by the store yet: ${figure(report.waiting)}. To try again: memtend apply`),
    ),
    ...report.unread,
    ...report.leftOut,
  ];
}
