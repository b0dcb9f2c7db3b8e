import type { ArgumentsCamelCase, Argv, CommandModule } from "yargs";
import { aimed, type Config, loadConfig } from "../index.js";
import { rewordLog } from "../process/output.js";
import { dropToOwner } from "../process/owner.js";
import { withProgress } from "../process/progress.js";

export interface GlobalOptions {
  config: string | undefined;
  db: string | undefined;
  store: string | undefined;
  json: boolean | undefined;
}

export type Commands = CommandModule<GlobalOptions, unknown>[];

interface Command<Options> {
  /** As in `undo [ids..]`. */
  usage: string;
  about: string;
  options(yargs: Argv<GlobalOptions>): Argv<Options>;
  /** Returns the exit code, or nothing for 0. */
  run(args: ArgumentsCamelCase<Options>): Promise<number | undefined>;
}

export function command<Options>({
  usage,
  about,
  options,
  run,
}: Command<Options>): CommandModule<GlobalOptions, unknown> {
  return {
    command: usage,
    describe: about,
    builder: options,
    handler: async (args) => {
      const label = `memtend ${usage.split(" ")[0]} is working`;
      process.exitCode = (await withProgress(label, () => run(args as ArgumentsCamelCase<Options>))) ?? 0;
    },
  };
}

export const dryRunOption = {
  "dry-run": { type: "boolean", describe: "Show what would happen, and change nothing" },
} as const;
export const yesOption = { yes: { type: "boolean", alias: "y", describe: "Go ahead without asking" } } as const;

/** The config that the global options name. Under sudo, the process is the installation's user from here on. */
export function configOf(args: GlobalOptions): Config {
  const config = loadConfig(args);
  rewordLog((line) => aimed(config, line));
  dropToOwner(config);
  return config;
}

/** Prints a result: as JSON under `--json`, else as the lines that `describe` gives. Stored text must be `shown`. */
export function print<T>(args: GlobalOptions, result: T, describe: (result: T) => string[]): void {
  const lines = args.json ? [JSON.stringify(result, null, 2)] : describe(result);
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
}
