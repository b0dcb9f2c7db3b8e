import { MemtendError } from "../../base/errors.js";
import { verifyBackups } from "../../index.js";
import { counted } from "../../text/figures.js";
import { shown } from "../../text/shown.js";
import { command, print } from "../command.js";
import { configOfBackup } from "./config.js";

export const verifyCommand = command({
  usage: "verify [backup]",
  about: "Check one backup or all again: checksums, structure and number of facts",
  options: (yargs) =>
    yargs.positional("backup", { type: "string", describe: "A backup's name, a UTC date, or a folder" }),
  async run(args) {
    const verdicts = await verifyBackups(configOfBackup(args), args.backup);
    print(args, verdicts, () =>
      verdicts.map(({ name, ok, faults }) => shown(`${name}: ${ok ? "ok" : `DAMAGED: ${faults.join("; ")}`}`)),
    );
    const damaged = verdicts.filter(({ ok }) => !ok).length;
    if (damaged === 0) return undefined;
    throw new MemtendError(
      `${counted(damaged, "backup is", "backups are")} damaged.`,
      "Check the disk. Copy each back from off-site or delete its folder, and take a new one: memtend backup",
    );
  },
});
