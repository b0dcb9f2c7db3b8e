import { shown } from "../../text/shown.js";
import type { GlobalOptions } from "../command.js";

export const targetOptions = {
  user: { type: "boolean", describe: "Your own installation, under your own systemd; needs no root" },
  name: { type: "string", requiresArg: true, describe: "A further installation, with its own config and units" },
  root: { type: "string", requiresArg: true, describe: "Work only on files below this folder; start nothing" },
} as const;

/** A plan is part of the result, unless that is JSON. */
export function showPlan(args: GlobalOptions, lines: string[]): void {
  (args.json ? process.stderr : process.stdout).write(lines.map((line) => `${shown(line)}\n`).join(""));
}
