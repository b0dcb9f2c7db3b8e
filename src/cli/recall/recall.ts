import { text as readText } from "node:stream/consumers";
import { usageError } from "../../base/errors.js";
import { plainFact, prompt, recall } from "../../index.js";
import { logToStderr } from "../../process/output.js";
import { withoutProgress } from "../../process/progress.js";
import { command, configOf, print } from "../command.js";
import { factLine } from "../facts/lines.js";

const query = {
  type: "string",
  array: true,
  describe: "Ordinary words or a whole question, in any script; - reads it from stdin",
} as const;

async function queryOf(words: string[] = []): Promise<string> {
  return words.length === 1 && words[0] === "-" ? withoutProgress(() => readText(process.stdin)) : words.join(" ");
}

const numberOf = (typed: string | undefined) => (typed === undefined ? undefined : Number(typed));

export const recallCommand = command({
  usage: "recall [query..]",
  about: "Search the live facts, best match first",
  options: (yargs) =>
    yargs
      .positional("query", query)
      .options({ limit: { type: "string", requiresArg: true, describe: "The most facts to print (default: 10)" } }),
  async run(args) {
    const words = await queryOf(args.query);
    if (!words.trim()) {
      throw usageError("there is nothing to search for.", 'Give words or a question: memtend recall "which editor?"');
    }
    const config = configOf(args);
    const options = { store: args.store, limit: numberOf(args.limit), log: logToStderr };
    const facts = await recall(config, words, options);
    if (facts.length === 0 && !args.json) logToStderr("info", "No live fact matches.");
    print(args, facts.map(plainFact), () => facts.map(factLine));
    return undefined;
  },
});

export const promptCommand = command({
  usage: "prompt [query..]",
  about: "Print the dated block of facts that an agent puts in its context",
  options: (yargs) =>
    yargs.positional("query", query).options({
      budget: { type: "string", requiresArg: true, describe: "The most characters in the block (default: 4000)" },
    }),
  async run(args) {
    const options = {
      store: args.store,
      query: await queryOf(args.query),
      budget: numberOf(args.budget),
      log: logToStderr,
    };
    const config = configOf(args);
    const block = await prompt(config, options);
    print(args, { ...block, facts: block.facts.map(plainFact) }, ({ text }) => (text ? [text] : []));
    return undefined;
  },
});
