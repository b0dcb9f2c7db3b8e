import { type ExitCode, usageError, worstExit } from "../../base/errors.js";
import { type Memory, type MemoryOptions, plainFact, type StatedFact, withMemory } from "../../index.js";
import { logToStderr } from "../../process/output.js";
import { counted } from "../../text/figures.js";
import { configOf, type GlobalOptions, print } from "../command.js";
import { factLine } from "./lines.js";

export type MemoryArguments = GlobalOptions & { dryRun?: boolean | undefined };

const LISTS = ["_", "ids", "column"];

/** Runs a command's work on the stores that its options name, and returns the exit code. */
export async function runOnMemory(
  args: MemoryArguments,
  work: (memory: Memory, exitWith: (code: ExitCode) => void) => Promise<void>,
): Promise<ExitCode> {
  const [repeated] = Object.entries(args).find(([name, value]) => Array.isArray(value) && !LISTS.includes(name)) ?? [];
  if (repeated) throw usageError(`--${repeated} was given more than once.`, "Give it once.");
  const codes: ExitCode[] = [];
  const options: MemoryOptions = {
    config: configOf(args),
    store: args.store,
    dryRun: args.dryRun,
    log: logToStderr,
    onStoreError(error) {
      logToStderr("error", error.message);
      note(error.next);
      codes.push(error.exitCode);
    },
  };
  await withMemory(options, (memory) => work(memory, (code) => codes.push(code)));
  return worstExit(codes);
}

/** A remark beside the result. It goes to stderr, which may be a journal, so it holds no fact text. */
export function note(line: string): void {
  logToStderr("info", line);
}

/** Prints the facts that a command changed. `verb` is how to say so: "Confirmed", and in a dry run "confirm". */
export function printChanged(args: MemoryArguments, facts: StatedFact[], [done, would]: [string, string]): void {
  const heading = `${args.dryRun ? `Would ${would}` : done} ${counted(facts.length, "fact")}:`;
  print(args, facts.map(plainFact), () =>
    facts.length > 0 ? [heading, ...facts.map(factLine)] : ["No fact matches."],
  );
}
