import { closeSync, lstatSync, mkdirSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { filesUnder } from "../../backups/folder.js";
import type { BackupSource } from "../../backups/take.js";
import { MemtendError, messageOf } from "../../base/errors.js";
import type { Config } from "../../config/schema.js";
import { runShell } from "./shell.js";

const OUTPUT = "stdout";

/** Beside a store that memtend copies itself, a command's output is an entry of its own: neither fails the other. */
export function snapshotName(config: Config, section: string): string {
  return config.stores.some((entry) => entry.name === section) ? `${section}.snapshot` : section;
}

/** A `snapshot` command. What it prints, and the files that it writes into `$1`, join the backup. */
export function commandSource(config: Config, section: string, command: string): BackupSource {
  const name = snapshotName(config, section);
  const failure = (cause: string) =>
    new MemtendError(
      `cannot back up "${section}": its \`snapshot\` command ${cause}.`,
      `Check it under [store.${section}]: it must print the snapshot, or write files into "$MEMTEND_BACKUP".`,
    );
  return {
    name,
    kind: "command",
    async snapshot(backup) {
      const folder = join(backup, name);
      mkdirSync(folder, { mode: 0o700 });
      const output = openSync(join(folder, OUTPUT), "wx", 0o600);
      try {
        await runShell(config, command, folder, output);
      } catch (error) {
        throw error instanceof MemtendError ? error : failure(messageOf(error));
      } finally {
        closeSync(output);
      }
      if (lstatSync(join(folder, OUTPUT)).size === 0) rmSync(join(folder, OUTPUT));

      const files = filesUnder(folder).map((file) => ({ file, stats: lstatSync(join(folder, file)) }));
      // A link's contents would change with the live file, and sealing it would change that file's mode.
      const link = files.find(({ stats }) => !stats.isFile() || stats.nlink > 1);
      if (link) throw failure(`left ${link.file}, which is a link or a special file, not a copy`);
      if (files.every(({ stats }) => stats.size === 0)) throw failure("produced nothing");
      return { files: files.map(({ file }) => join(name, file)), rows: 0 };
    },
  };
}
