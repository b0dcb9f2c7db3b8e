import { usageError } from "../../base/errors.js";
import { MAX_FACT_BYTES, type Memory, pastedCommand, plainFact, type Written } from "../../index.js";
import { withoutProgress } from "../../process/progress.js";
import { watchOptions } from "../checks/options.js";
import { command, dryRunOption, print } from "../command.js";
import { factLine } from "./lines.js";
import { type MemoryArguments, note, runOnMemory } from "./memory-of.js";
import { expiryOptions } from "./options.js";

const text = { type: "string", requiresArg: true } as const;
const fact = { type: "string", demandOption: true, describe: "One statement; - reads it from stdin" } as const;

const writeOptions = {
  id: { ...text, describe: "The new fact's id; without one, memtend makes one" },
  source: { ...text, demandOption: true, describe: "Where it came from, such as user:chat, file:PATH or web:HOST" },
  ...expiryOptions,
  column: { ...text, describe: "NAME=VALUE for a column that you have added to the table; may be repeated" },
  ...watchOptions,
  ...dryRunOption,
} as const;

export const addCommand = command({
  usage: "add <fact>",
  about: "Remember a fact",
  options: (yargs) =>
    yargs.positional("fact", fact).options({
      subject: { ...text, demandOption: true, describe: "What it is about, such as editor or travel" },
      ...writeOptions,
    }),
  run: (args) =>
    runOnMemory(args, async (memory) => {
      const written = await memory.add({ ...(await draftOf(args)), subject: args.subject });
      const related = written.duplicate ? [] : written.related;
      print(args, plainFact(written), () => [
        factLine(written),
        ...(related.length > 0
          ? ["Also live under this subject:", ...related.map((each) => `  ${factLine(each)}`)]
          : []),
      ]);
      if (related.length > 0)
        note(
          `If it corrects a live fact with this subject (${related.map(({ id }) => id).join(", ")}), run memtend replace with that id and the same text.`,
        );
      remark(args, memory, written);
    }),
});

export const replaceCommand = command({
  usage: "replace <old-id> <fact>",
  about: "Correct a fact, and keep the old one as history",
  options: (yargs) =>
    yargs
      .positional("old-id", { type: "string", demandOption: true, describe: "The fact that no longer holds" })
      .positional("fact", fact)
      .options({
        subject: { ...text, describe: "A new subject; without one, it keeps the old fact's" },
        ...writeOptions,
      }),
  run: (args) =>
    runOnMemory(args, async (memory) => {
      const id = args.oldId;
      const written = await memory.replace(id, await draftOf(args));
      print(args, plainFact(written), () => [factLine(written)]);
      if (written.id !== id && written.state !== "held") note(`It replaces ${id}.`);
      remark(args, memory, written);
    }),
});

async function draftOf(args: Parameters<Memory["replace"]>[1] & { column: string | undefined }) {
  const { id, subject, source, ttl, expires, never, file, probe, jsonPath, pattern, expect } = args;
  const text = { fact: await textOf(args.fact), columns: columnsOf(args.column) };
  return { ...text, id, subject, source, ttl, expires, never, file, probe, jsonPath, pattern, expect };
}

function remark(args: MemoryArguments, { config }: Memory, written: Written): void {
  const commandTo = (...words: string[]) => pastedCommand(config, written.store, words, [written.id]);
  if (args.dryRun) note("This was a dry run: nothing was stored.");
  if (written.duplicate)
    note(`The store has this fact already, as ${written.id}; saying it again does not confirm it, or move an expiry.`);
  if (written.state === "held")
    note(`It is held: no agent sees it, and it displaces nothing, until: ${commandTo("approve")}`);
  if (written.state === "expired")
    note(`Its expiry is past, so it is hidden. To move it: ${commandTo("expire", "--ttl", "7d")}`);
  if (written.temporary)
    note(`It sounds temporary, but has no expiry. To give it one: ${commandTo("expire", "--ttl", "7d")}`);
}

async function textOf(typed: string): Promise<string> {
  if (typed !== "-") return typed;
  const chunks: Buffer[] = [];
  let size = 0;
  await withoutProgress(async () => {
    for await (const chunk of process.stdin) {
      chunks.push(chunk);
      size += chunk.length;
      // Enough for the library to refuse it.
      if (size > 2 * MAX_FACT_BYTES) break;
    }
  });
  try {
    const read = new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks), {
      stream: size > 2 * MAX_FACT_BYTES,
    });
    return size > 2 * MAX_FACT_BYTES ? read : read.replaceAll("\r\n", "\n").trim();
  } catch {
    throw usageError("the fact on stdin is not UTF-8 text.", "Convert it first, as with iconv -t UTF-8.");
  }
}

function columnsOf(typed: string | string[] = []): Record<string, string> {
  return Object.fromEntries(
    [typed].flat().map((pair) => {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
      if (value === undefined)
        throw usageError("--column needs a name and a value.", "Write it as --column user_id=42");
      return [name, value];
    }),
  );
}
