import yargs, { type Argv } from "yargs";
import { usageError } from "../base/errors.js";
import { packageVersion } from "../base/version.js";
import { commands } from "./commands.js";
import { markLiteralWords, unmarkLiteralWords } from "./literal-words.js";

export function parser(words: string[]) {
  return withoutHelpInAdvance(yargs(markLiteralWords(words)))
    .scriptName("memtend")
    .locale("en")
    .parserConfiguration({ "parse-numbers": false, "parse-positional-numbers": false, "dot-notation": false })
    .middleware(unmarkLiteralWords, true)
    .options({
      config: {
        type: "string",
        requiresArg: true,
        describe: "The config file (else MEMTEND_CONFIG, the XDG folder, /etc)",
      },
      db: { type: "string", requiresArg: true, describe: "One SQLite store; needs no config file" },
      store: { type: "string", requiresArg: true, describe: "One store of the config, by name" },
      json: { type: "boolean", describe: "Print the result as JSON" },
    })
    .group(["config", "db", "store", "json", "help", "version"], "Global options:")
    .command(commands)
    .completion("completion", "Print the script for completion in bash or zsh")
    .demandCommand(1, "no command was given")
    .recommendCommands()
    .strict()
    .version(packageVersion())
    .alias("help", "h")
    .wrap(Math.min(process.stdout.columns ?? 100, 120))
    .fail((message, error) => {
      if (error && error.name !== "YError") throw error;
      const cause = (message ?? error.message).replace(/\s*\n\s*/g, " ").replace(/\.$/, "");
      const name = words.find((word) => commands.some(({ command }) => String(command).split(" ")[0] === word));
      const help = `See: memtend ${name ? `${name} ` : ""}--help`;
      // They are likely the words of a fact, which may be a secret.
      const stray = /^Unknown arguments?: (.*)/.exec(cause)?.[1]?.split(", ") ?? [];
      if ((name === "add" || name === "replace") && stray.some((word) => words.includes(word)))
        throw usageError("the fact is given as several arguments.", `Put it in quotes. ${help}`);
      throw usageError(`${cause}.`, help);
    });
}

/** yargs lays out a command's help each time that it runs the command, to show if that fails. We never show it then. */
function withoutHelpInAdvance(parser: Argv): Argv {
  const internals = parser as unknown as { getInternalMethods(): { getUsageInstance(): object } };
  Object.assign(internals.getInternalMethods().getUsageInstance(), { cacheHelpMessage() {} });
  return parser;
}
