// docs/commands.md and docs/config.md are made from the program. After a change: npm run docs
import { join } from "node:path";
import * as v from "valibot";
import { expect, test } from "vitest";
import { configSchema } from "../../src/config/schema.js";
import { root, run } from "../support/site.js";

const help = async (...words) =>
  (await run(process.execPath, [join(root, "dist/memtend.cjs"), ...words, "--help"])).stdout;
const block = (text) => `\`\`\`text\n${text.trim()}\n\`\`\``;

test("the command reference is up to date", async () => {
  const overview = await help();
  const page = [
    "# Commands",
    "Made from `memtend --help` by `npm run docs`. Results go to stdout, logs to stderr.",
    `| Exit code | Meaning |
|---|---|
| 0 | done |
| 1 | failed |
| 2 | bad usage or config |
| 3 | done, but something needs a person; this doesn't fail a unit |
| 75 | the store is busy; a timer tries twice more, then alerts |`,
    block(overview),
  ];
  for (const [, name] of overview.matchAll(/^ {2}memtend (\w+)/gm)) {
    page.push(`## ${name}`, block((await help(name)).replace(/^Global options:\n(.+\n)+\n?/m, "")));
  }
  await expect(`${page.join("\n\n")}\n`).toMatchFileSnapshot(join(root, "docs/commands.md"));
});

function table(entries) {
  const rows = Object.entries(entries).map(([key, schema]) => {
    const fallback = schema.default === undefined ? "" : `\`${schema.default}\``;
    return `| \`${key}\` | ${fallback} | ${v.getDescription(schema.wrapped).replaceAll("|", "\\|")} |`;
  });
  return ["| Key | Default | Meaning |", "|---|---|---|", ...rows].join("\n");
}

test("the config reference is up to date", async () => {
  const { state_dir, ttl: _, ...sections } = configSchema("/").entries;
  const page = [
    "# Config",
    `One INI file in UTF-8, of at most 1 MB: \`--config FILE\`, else \`MEMTEND_CONFIG\`, \`~/.config/memtend/memtend.ini\`,
\`/etc/memtend/memtend.ini\`. Only a store is required. After a change, run \`install.sh\` or \`memtend install\` again,
since the units' schedules and sandboxes follow it. This page is made by \`npm run docs\`.`,
    `- Relative paths start at the file's folder. A length of time has a unit: \`500ms\`, \`5s\`, \`10m\`, \`12h\`, \`90d\`, \`2w\`.
- A comment has a line of its own, starting with \`;\` or \`#\`. A value with one of those after a space needs quotes,
  unless it is a shell command. An unknown or repeated key is an error.`,
    `| Config file | Default \`state_dir\` | Default backup \`dir\` |
|---|---|---|
| \`/etc/memtend[-NAME]/memtend.ini\` | \`/var/lib/memtend[-NAME]\` | \`/srv/backup/memtend[-NAME]\` |
| \`~/.config/memtend[-NAME]/memtend.ini\` | \`~/.local/state/memtend[-NAME]\` | \`state_dir/backups\` |
| any other \`FILE\` | \`FILE.memtend\` | \`state_dir/backups\` |
| none: \`--db PATH\`, for a store that no config names | \`PATH.memtend\` | \`state_dir/backups\` |`,
    "## Before any section",
    table({ state_dir }),
    ...Object.entries(sections).flatMap(([name, { wrapped }]) =>
      wrapped.value ? [`## [${name}.NAME]`, table(wrapped.value.entries)] : [`## [${name}]`, table(wrapped.entries)],
    ),
    "## [ttl]",
    "One line a subject, such as `travel = 7d`: the expiry of a fact added with that subject and none of its own.",
  ];
  await expect(`${page.join("\n\n")}\n`).toMatchFileSnapshot(join(root, "docs/config.md"));
});
