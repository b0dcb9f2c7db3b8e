import { discover, type Survey } from "../../index.js";
import { counted } from "../../text/figures.js";
import { visible } from "../../text/shown.js";
import { command, print } from "../command.js";
import { surveyLines } from "./survey-lines.js";

export const discoverCommand = command({
  usage: "discover",
  about: "Find the memory that agents keep on this machine, with its risks and its config",
  options: (yargs) =>
    yargs.options({
      root: {
        type: "string",
        requiresArg: true,
        describe: "Look for /srv/agent, /tmp/qdrant and /home under this folder",
      },
    }),
  async run(args) {
    print(args, await discover(args.root === undefined ? {} : { places: { root: args.root } }), describe);
    return undefined;
  },
});

function describe(surveys: Survey[]): string[] {
  if (surveys.length === 0) {
    return [
      "Found no store in this folder, /srv/agent, or the places of mem0, Claude Code, Codex, OpenClaw and the MCP memory server.",
      "To look at one elsewhere: memtend inspect PATH",
      "To create one: memtend init --db memory.db",
    ];
  }
  const owners = [...new Set(surveys.map(({ owner }) => owner.name))];
  const facts = surveys.reduce((sum, each) => sum + (each.facts ?? 0), 0);
  return [
    `Found ${counted(surveys.length, "store")} with ${counted(facts, "fact")}. Nothing was changed.`,
    ...owners.flatMap((name) => {
      const theirs = surveys.filter(({ owner }) => owner.name === name);
      return [
        ...theirs.flatMap((survey) => ["", ...surveyLines(survey, false)]),
        "",
        `; The config for the stores of ${visible(name)}. All but SQLite are only read until you add: write = true`,
        ...theirs.flatMap(({ config }) => config.split("\n").map(visible)),
      ];
    }),
    "",
    "To look closer at one: memtend inspect PATH",
    `To have them looked after: memtend install${owners.length > 1 ? " (one installation for each owner, with --name)" : ""}`,
  ];
}
