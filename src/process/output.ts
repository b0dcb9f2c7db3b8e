import { explain } from "../base/errors.js";
import type { Log } from "../base/log.js";
import { shown } from "../text/shown.js";

const priorities = { error: "<3>", warning: "<4>", info: "<6>" };

let reword = (line: string) => line;

/** From here on, each line for stderr passes through `change`. */
export function rewordLog(change: (line: string) => string): void {
  reword = change;
}

/** A line for stdout that advises a command and holds no stored text, changed as those for stderr are. */
export const advice = (line: string) => reword(line);

/** Logs to stderr, with a priority for the journal if that is where stderr leads. */
export const logToStderr: Log = (level, line) => {
  const prefix = process.env.JOURNAL_STREAM && !process.stderr.isTTY ? priorities[level] : "";
  process.stderr.write(`${prefix}${level === "error" ? "memtend: " : ""}${shown(reword(line))}\n`);
};

/** Runs a program's work, and turns its result or its error into the exit code. */
export function main(work: () => Promise<number | undefined>): void {
  process.umask(0o077);
  work().then(
    (code) => {
      if (code) process.exitCode = code;
    },
    (error: unknown) => {
      const { message, next, exitCode } = explain(error, "go on");
      logToStderr("error", message);
      for (const line of next.split("\n")) logToStderr("warning", line);
      if (process.env.MEMTEND_DEBUG) console.error(error);
      process.exitCode = exitCode;
    },
  );
}
