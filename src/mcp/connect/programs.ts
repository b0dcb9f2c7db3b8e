import { existsSync } from "node:fs";
import { packageFile } from "../../package-file.js";

export interface Program {
  command: string;
  args: string[];
}

/** With absolute paths, since a client starts it from any folder and without the shell's PATH. */
export function program(name: "mcp" | "hook", options: string[]): Program {
  const launcher = packageFile("bin", "memtend");
  if (existsSync(launcher)) return { command: launcher, args: [name, ...options] };
  const entry = name === "hook" ? [packageFile("dist", "hook.cjs")] : [packageFile("dist", "memtend.cjs"), name];
  return { command: process.execPath, args: [...entry, ...options] };
}
