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
  const worries = summarise(surveys);
  return [
    ...owners.flatMap((name) => {
      const theirs = surveys.filter(({ owner }) => owner.name === name);
      const readable = theirs.filter((survey) => survey.facts !== null);
      const intro = `; The config for the stores of ${name}. All but SQLite are only read until you add: write = true`;
      return [
        ...theirs.flatMap((survey) => [...surveyLines(survey, true), ""]),
        ...(readable.length > 0 ? [intro, ...readable.flatMap(({ config }) => config.split("\n")), ""] : []).map(
          visible,
        ),
      ];
    }),
    // The end is what stays on the screen.
    `Found ${counted(surveys.length, "store")} with ${counted(facts, "fact")}, and changed nothing.`,
    ...worries.map((worry) => `  - ${worry}`),
    "",
    "To look closer at one: memtend inspect PATH",
    `For backups, expiry and a daily digest: memtend install${owners.length > 1 ? " (one for each owner, with --name)" : ""}`,
  ];
}

/** What matters most across all stores, the worst first. */
function summarise(surveys: Survey[]): string[] {
  const stores = (...topics: string[]) =>
    surveys.filter(({ risks }) => risks.some(({ topic }) => topics.includes(topic))).length;
  const total = (...topics: string[]) =>
    surveys
      .flatMap(({ audit }) => audit?.findings ?? [])
      .reduce((sum, { topic, count = 0 }) => sum + (topics.includes(topic) ? count : 0), 0);
  const old = surveys.reduce((sum, { audit }) => sum + (audit?.ages["over a year"] ?? 0), 0);
  const worries: [count: number, one: string, many: string, rest: string][] = [
    [stores("lost"), "store seems", "stores seem", "to have been wiped"],
    [
      stores("temporary", "in-package", "wiped-at-start"),
      "store",
      "stores",
      "can be wiped by a reboot, a clean-up or an upgrade",
    ],
    [stores("unreadable", "unreadable-part"), "store", "stores", "could not be read in full"],
    [stores("world-writable"), "store takes", "stores take", "facts from any user of this machine"],
    [total("credentials"), "fact holds", "facts hold", "a credential"],
    [total("untrusted"), "fact", "facts", "came from a tool or the web"],
    [
      total("deleted-text", "earlier-wordings"),
      "deleted or overwritten text",
      "deleted or overwritten texts",
      "can still be read",
    ],
    [total("not-loaded"), "line of notes is", "lines of notes are", "never loaded"],
    [total("expired"), "expired fact is", "expired facts are", "still stored"],
    [old, "fact has", "facts have", "gone unconfirmed for over a year"],
    [total("duplicates"), "fact repeats", "facts repeat", "another"],
  ];
  return worries.flatMap(([count, one, many, rest]) => (count > 0 ? `${counted(count, one, many)} ${rest}` : []));
}
