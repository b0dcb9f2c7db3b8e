import { Exit } from "../../base/errors.js";
import { backupHealth, describeBackups, type ListedBackup } from "../../index.js";
import { advice, logToStderr } from "../../process/output.js";
import { bytes, counted } from "../../text/figures.js";
import { shown } from "../../text/shown.js";
import { command, configOf, print } from "../command.js";

export const listCommand = command({
  usage: "backups",
  about: "List the backups, newest first, each with the reason that it is kept",
  options: (yargs) => yargs,
  async run(args) {
    const config = configOf(args);
    const backups = describeBackups(config, args.store).filter(({ damaged }) => !damaged);
    print(args, backups, () =>
      backups.length > 0
        ? [`In ${config.backup.dir}:`, ...columns(backups.map(cells))]
        : [advice(`There is no backup in ${config.backup.dir}. Take one: memtend backup`)],
    );
    const { damaged } = backupHealth(config);
    for (const name of damaged) {
      logToStderr("warning", `${name} is damaged, and is not listed. See why: memtend verify ${name}`);
    }
    return damaged.length > 0 ? Exit.attention : Exit.done;
  },
});

function cells(backup: ListedBackup): string[] {
  const stores = Object.entries(backup.stores).map(([name, rows]) =>
    rows === null
      ? name
      : `${name}: ${counted(rows, "fact")}${backup.after_drop.includes(name) ? " after a drop" : ""}`,
  );
  return [
    backup.name,
    bytes(backup.bytes),
    [...stores, ...backup.missing.map((name) => `${name}: MISSING`)].join(", "),
    backup.kept.length > 0 ? `kept: ${backup.kept.join(", ")}` : "goes with the next backup",
  ].map(shown);
}

function columns(rows: string[][]): string[] {
  const width = (index: number) => Math.max(...rows.map((row) => row[index]?.length ?? 0));
  return rows.map((row) =>
    row
      .map((cell, index) => cell.padEnd(width(index)))
      .join("  ")
      .trimEnd(),
  );
}
