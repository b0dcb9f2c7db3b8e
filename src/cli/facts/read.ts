import { type HistoryEntry, isFiltered, plainFact, type StatedFact, type Version } from "../../index.js";
import { shown } from "../../text/shown.js";
import { command, print } from "../command.js";
import { factLine } from "./lines.js";
import { note, runOnMemory } from "./memory-of.js";
import { filterOf, filterOptions } from "./options.js";

export const listCommand = command({
  usage: "list",
  about: "List the live facts; with a filter, the live and held facts that match",
  options: (yargs) => yargs.options(filterOptions),
  run: (args) =>
    runOnMemory({ ...args, dryRun: true }, async (memory) => {
      const filter = filterOf(args);
      const several = args.store === undefined && memory.config.stores.length > 1;
      const asJson = (fact: StatedFact) =>
        `  ${JSON.stringify({ ...plainFact(fact), ...(isFiltered(filter) && { state: fact.state }) })}`;
      const asText = (fact: StatedFact) => `${several ? `${fact.store}: ` : ""}${factLine(fact)}\n`;
      let any = false;
      for await (const facts of memory.pages(filter)) {
        if (facts.length === 0) continue;
        const text = args.json ? `${any ? "," : "["}\n${facts.map(asJson).join(",\n")}` : facts.map(asText).join("");
        any = true;
        if (!(await send(text))) return;
      }
      if (args.json) await send(any ? "\n]\n" : "[]\n");
      else if (!any)
        note(isFiltered(filter) ? "No fact matches." : "No fact is live. For the others: memtend list --state all");
    }),
});

export const exportCommand = command({
  usage: "export",
  about: "Print a store's facts whole, as JSON Lines that `import` reads; credentials are not masked",
  options: (yargs) => yargs.options(filterOptions),
  run: (args) =>
    runOnMemory(args, async (memory) => {
      for await (const lines of memory.export(filterOf(args))) if (!(await send(lines))) return;
    }),
});

/** Resolves once the text is on its way; false if the reader has left. */
function send(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

export const historyCommand = command({
  usage: "history <id>",
  about: "Show a fact's chain, with who changed what and when",
  options: (yargs) => yargs.positional("id", { type: "string", demandOption: true, describe: "Any fact of the chain" }),
  run: (args) =>
    runOnMemory({ ...args, dryRun: true }, async (memory) => {
      const versions = await memory.history(args.id);
      const held = new Set(versions.flatMap(({ id, state }) => (state === "held" ? id : [])));
      const json = versions.map((each) => ({ ...plainFact(each), state: each.state, changes: each.changes }));
      print(args, json, () => versions.flatMap((version) => versionLines(version, held)));
    }),
});

function versionLines(version: Version, held: Set<string>): string[] {
  const changes = version.changes.filter(({ event }) => event !== "found");
  const unlogged = changes.some(({ event }) => event === "insert")
    ? []
    : [`${version.created_at ?? "undated"}  written, before the log begins`];
  const logged = changes.map((change) => `${change.at}  ${who(change)}: ${whatHappened(change, held)}`);
  return [factLine(version), ...[...unlogged, ...logged].map((line) => `    ${shown(line)}`)];
}

function whatHappened({ event, columns, other, action }: HistoryEntry, held: Set<string>): string {
  if (event === "insert") return action === "undo" ? "brought back" : "written";
  if (event === "delete") return "removed";
  if (event === "approve") return "approved";
  if (event !== "update") return `${event === "hold" ? "held" : "released"} (${other})`;
  const phrases: Record<string, string> = {
    fact: "text edited",
    confirmed_at: action === "undo" ? "confirmation taken back" : "confirmed",
    expires_at: "expiry changed",
    superseded_by:
      other === null
        ? "made current again"
        : held.has(other)
          ? `offered the held replacement ${other}`
          : `replaced by ${other}`,
  };
  return columns.map((column) => phrases[column] ?? `${column} changed`).join(", ");
}

function who({ actor, action }: HistoryEntry): string {
  if (action === "gap") return "found after a gap in the log";
  return actor === null ? "plain SQL" : `${actor} (${action})`;
}
