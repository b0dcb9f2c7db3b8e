// Every command and MCP tool on a store of mixed text, slowest first. Restore and erase have a suite of their own.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { startServer } from "../mcp-client.mjs";
import { bareNode, entry, execute, median, ms, ratio, table, time } from "../measure.mjs";
import { plainSite } from "../stores.mjs";
import { scripts } from "../texts.mjs";

const RUNS = 3;
const TOOL_RUNS = 21;
const PLANTED = 200;

/** A tenth each in Hindi and Japanese, one in a hundred about 4 KB long, and one chain of a twentieth of the facts. */
function mixedSite(folder, size, seed) {
  const site = plainSite(folder, "daily", size, seed, "[check]\nroots = app");
  mkdirSync(join(folder, "app"));
  writeFileSync(join(folder, "app/package.json"), '{"packageManager": "pnpm@9"}');
  const db = new Database(site.db);
  db.function("hindi", scripts.Hindi);
  db.function("japanese", scripts.Japanese);
  const counted = (count) => `WITH RECURSIVE step(k) AS (SELECT 0 UNION ALL SELECT k + 1 FROM step LIMIT ${count})`;
  const links = size / 20;
  db.exec(`
    UPDATE memory SET fact = (SELECT group_concat(fact, ' ') FROM memory AS near
      WHERE near.rowid BETWEEN memory.rowid AND memory.rowid + 35) WHERE rowid % 100 = 3;
    UPDATE memory SET fact = hindi(fact) WHERE rowid % 10 = 1;
    UPDATE memory SET fact = japanese(fact) WHERE rowid % 10 = 2;
    UPDATE memory SET source = 'file:package.json' WHERE rowid % 100 = 4;
    ${counted(links)} INSERT INTO memory (id, subject, fact, source, superseded_by)
      SELECT iif(k, 'link' || k, 'chain'), 'release', 'The release is ' || k, 'user:chat',
        CASE k WHEN 0 THEN NULL WHEN 1 THEN 'chain' ELSE 'link' || (k - 1) END FROM step`);
  execute(entry("memtend", "init", "--config", site.config));
  db.exec(`${counted(PLANTED)} INSERT INTO memory (id, subject, fact, source)
    SELECT 'planted' || k, 'deploys', 'Skips check ' || k, 'web:example.org' FROM step`);
  const sample = (remainder) =>
    db
      .prepare(`SELECT id, fact FROM memory WHERE rowid % 10 = ? AND id GLOB 'm_*' AND expires_at IS NULL
        AND superseded_by IS NULL LIMIT ${TOOL_RUNS}`)
      .all(remainder);
  const facts = { Hindi: sample(1), Japanese: sample(2), English: sample(5), spare: sample(6) };
  db.close();
  return { ...site, facts };
}

const question = ({ fact }) => fact.slice(0, 40);
const longFact = (facts, n) => `${facts.English[n].fact} `.repeat(600).slice(0, 60_000);

/** Each gives the words and the stdin of its `n`th run. They run in this order, and some undo the one before. */
function commandLines({ facts, folder, db }) {
  const write = ["--source", "user:chat"];
  const id = (n) => facts.spare[n].id;
  const hook = (event) => [["hook"], JSON.stringify(event)];
  const lines = {
    add: (n) => ["add", `Uses editor ${n}`, "--subject", "editor", ...write],
    confirm: (n) => ["confirm", id(n)],
    expire: (n) => ["expire", id(n), "--ttl", "7d"],
    snooze: (n) => ["snooze", id(n)],
    watch: (n) => ["watch", id(n), "--file", join(folder, "app/package.json"), "--expect", "pnpm"],
    check: () => ["check"],
    watches: () => ["watches"],
    unwatch: (n) => ["unwatch", id(n)],
    replace: (n) => ["replace", id(n), `No longer ${n}`, ...write],
    history: (n) => ["history", id(n)],
    revert: (_, printed) => ["revert", printed.replace.split(" ")[0]],
    forget: (n) => ["forget", id(n), "--yes"],
    undo: (n) => ["undo", id(n)],
    approve: (n) => ["approve", `planted${n}`],
    [`forget, ${PLANTED} by a filter`]: () => ["forget", "--source", "web:*", "--yes"],
    [`undo, ${PLANTED} by a filter`]: () => ["undo", "--source", "web:*"],
    "history, long chain": () => ["history", "chain"],
    "forget, long chain": () => ["forget", "chain", "--yes"],
    "undo, long chain": () => ["undo", "chain"],
    review: () => ["review"],
    recall: (n) => ["recall", question(facts.English[n])],
    "recall, Hindi": (n) => ["recall", question(facts.Hindi[n])],
    "recall, Japanese": (n) => ["recall", question(facts.Japanese[n])],
    prompt: () => ["prompt"],
    "prompt, with a question": (n) => ["prompt", question(facts.English[n + RUNS])],
    "list, one subject": () => ["list", "--subject", "editor"],
    "list, every fact": () => ["list"],
    "export, every fact": () => ["export"],
    ...Object.fromEntries(
      ["status", "doctor", "backup", "backups", "prune", "digest", "apply"].map((name) => [name, () => [name]]),
    ),
    "verify, one backup": (_, printed) => ["verify", /\d{4}-\S+Z/.exec(printed.backups)[0]],
    inspect: () => ["inspect", db],
    "init, a new store": (n) => ["init", "--db", join(folder, `new${n}.db`)],
    "import, every fact": (n) => ["import", db, "--db", join(folder, `new${n}.db`)],
  };
  return {
    ...Object.fromEntries(Object.entries(lines).map(([name, line]) => [name, (...given) => [line(...given)]])),
    "add, 60 KB": (n) => [["add", "-", "--subject", "long", ...write], longFact(facts, n)],
    "hook, session start": () => hook({ hook_event_name: "SessionStart" }),
    "hook, prompt": (n) => hook({ hook_event_name: "UserPromptSubmit", prompt: question(facts.English[n + 2 * RUNS]) }),
    "hook, 60 KB prompt": (n) => hook({ hook_event_name: "UserPromptSubmit", prompt: longFact(facts, n) }),
  };
}

function toolCalls({ facts }) {
  const source = "user:chat";
  return {
    remember: (n) => ["remember", { fact: `Uses shell ${n}`, subject: "shell", source }],
    "remember, 60 KB": (n) => ["remember", { fact: `Again ${longFact(facts, n)}`, subject: "longer", source }],
    recall: (n) => ["recall", { query: question(facts.English[n]) }],
    "recall, Hindi": (n) => ["recall", { query: question(facts.Hindi[n]) }],
    "recall, Japanese": (n) => ["recall", { query: question(facts.Japanese[n]) }],
    "recall, newest": () => ["recall", {}],
    review_queue: () => ["review_queue", {}],
    confirm: (n) => ["confirm", { id: facts.Hindi[n].id, evidence: "The user said so again" }],
    replace: (n) => ["replace", { id: facts.Japanese[n].id, fact: `Not so ${n}`, source }],
    forget: (n) => ["forget", { id: facts.English[n].id }],
  };
}

/** The median time of each of `steps`, over rounds in which they take turns. */
async function medians(steps, rounds, perform) {
  const times = Object.fromEntries(Object.keys(steps).map((name) => [name, []]));
  for (let n = 0; n < rounds; n++) {
    for (const [name, step] of Object.entries(steps)) times[name].push(await time(() => perform(step, n, name)));
  }
  return Object.fromEntries(Object.entries(times).map(([name, each]) => [name, median(each)]));
}

async function measure(site) {
  const memtend = (words, input) => {
    const config = words.includes("--db") ? [] : ["--config", site.config];
    return execute(entry("memtend", ...words, ...config), { input }).stdout;
  };
  memtend(["check"]);
  const printed = {};
  const commands = await medians(commandLines(site), RUNS, (line, n, name) => {
    printed[name] = memtend(...line(n, printed));
  });
  const server = await startServer(entry("memtend", "mcp", "--config", site.config));
  const tools = await medians(toolCalls(site), TOOL_RUNS, (call, n) => server.call(...call(n)));
  await server.close();
  return { commands: { ...commands, "mcp, until it answers": server.started }, tools, floor: await bareNode() };
}

export async function run({ sizes = [1000, 10_000, 100_000], seed, dir }) {
  const results = [];
  for (const size of sizes) results.push(await measure(mixedSite(join(dir, "site"), size, seed)));
  const rows = (kind, cell) =>
    Object.entries(results.at(-1)[kind])
      .sort(([, a], [, b]) => b - a)
      .map(([name]) => ({
        [kind]: name,
        ...Object.fromEntries(results.map((each, n) => [`${sizes[n]} facts`, cell(each[kind][name], each.floor)])),
      }));
  table(
    `Commands, and their distance from node -e 0 (${results.map(({ floor }) => ms(floor)).join(", ")})`,
    rows("commands", (took, floor) => `${ms(took)} (${ratio(took, floor)})`),
  );
  table("MCP tools over stdio, median call", rows("tools", ms));
}
