import { createRequire } from "node:module";
import { packageFile } from "../../package-file.js";
import { command } from "../command.js";

export const hookCommand = command({
  usage: "hook",
  about: "Answer a Claude Code SessionStart or UserPromptSubmit event on stdin with the dated block",
  options: (yargs) =>
    yargs.options({
      budget: {
        type: "string",
        requiresArg: true,
        describe: "The most characters in the block (default: 8000 at a session's start, 2000 for a prompt)",
      },
    }),
  async run() {
    createRequire(import.meta.filename)(packageFile("dist", "hook.cjs"));
    return undefined;
  },
});
