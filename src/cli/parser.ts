import yargs, { type Argv, type FallbackCompletionFunction } from "yargs";
import { usageError } from "../base/errors.js";
import { packageVersion } from "../base/version.js";
import { commands } from "./commands.js";
import { markLiteralWords, unmarkLiteralWords } from "./literal-words.js";

export function parser(words: string[]) {
  const completing = words[0] === "--get-yargs-completions";
  const complete: FallbackCompletionFunction = (current, _args, usual, done) =>
    usual((_error, offers = []) => done(fitting(offers, current, words.at(-2))));
  return withoutHelpInAdvance(yargs(completing ? words : markLiteralWords(words)))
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
    .completion("completion", "Print the script for completion in bash or zsh", complete)
    .demandCommand(1, "no command was given")
    .recommendCommands()
    .strict()
    .version(packageVersion())
    .alias("help", "h")
    .wrap(Math.min(process.stdout.columns ?? 100, 120))
    .fail((message, error) => {
      if (error && error.name !== "YError") throw error;
      const cause = (message ?? error.message)
        .replace(/^Implications failed:\s+(\S+) -> (\S+).*/s, "--$1 needs --$2")
        .replace(/\s*\n\s*/g, " ")
        .replace(/\.$/, "");
      const name = words.find((word) => commands.some(({ command }) => String(command).split(" ")[0] === word));
      const help = `See: memtend ${name ? `${name} ` : ""}--help`;
      // They are likely the words of a fact, which may be a secret.
      const stray = /^Unknown arguments?: (.*)/.exec(cause)?.[1]?.split(", ") ?? [];
      if ((name === "add" || name === "replace") && stray.some((word) => words.includes(word)))
        throw usageError("the fact is given as several arguments.", `Put it in quotes. ${help}`);
      throw usageError(cause.endsWith("?") ? cause : `${cause}.`, help);
    });
}

/** Where nothing is offered the shell completes a file's name, which is what a value or an argument mostly is. */
function fitting(offers: string[], current: string, previous = ""): string[] {
  if (/^--(config|db|store)$/.test(previous)) return [];
  return current.startsWith("-") ? offers : offers.filter((offer) => !offer.startsWith("-"));
}

/** yargs lays out a command's help each time that it runs the command, to show if that fails. We never show it then. */
function withoutHelpInAdvance(parser: Argv): Argv {
  const internals = parser as unknown as { getInternalMethods(): { getUsageInstance(): object } };
  Object.assign(internals.getInternalMethods().getUsageInstance(), { cacheHelpMessage() {} });
  return parser;
}
