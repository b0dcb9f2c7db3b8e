import { writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { startServer } from "../mcp-client.mjs";
import { entry, median, ms, root, table, time } from "../measure.mjs";
import { adoptedSite } from "../stores.mjs";

const REFERENCE = join(root, "node_modules/@modelcontextprotocol/server-memory/dist/index.js");
const AIMS = { 1000: "2x", 10000: "8x", 100000: "40x" };

/** Each fact's least common word: the reference server returns every match, so a common word would slow only it. */
function rareWords(facts, sample) {
  const wordsOf = ({ fact }) => fact.toLowerCase().match(/[a-z\d]{3,}/g);
  const counts = new Map();
  for (const word of facts.flatMap(wordsOf)) counts.set(word, (counts.get(word) ?? 0) + 1);
  return sample.map((fact) => wordsOf(fact).reduce((a, b) => (counts.get(b) < counts.get(a) ? b : a)));
}

async function compare(size, seed, dir) {
  const site = adoptedSite(join(dir, "site"), "daily", size, seed);
  const db = new Database(site.db, { readonly: true });
  const facts = db.prepare("SELECT id, subject, fact FROM live_memory").all();
  db.close();
  const entity = ({ id, subject, fact }) => ({ name: id, entityType: subject, observations: [fact] });
  const graph = join(site.folder, "memory.jsonl");
  writeFileSync(graph, facts.map((fact) => JSON.stringify({ type: "entity", ...entity(fact) })).join("\n"));

  const ours = await startServer(entry("memtend", "mcp", "--config", site.config));
  const theirs = await startServer([process.execPath, REFERENCE], { MEMORY_FILE_PATH: graph });
  const runs = size > 20_000 ? 21 : 101;
  const sample = Array.from({ length: runs }, (_, n) => facts[Math.floor(((n + 0.5) * facts.length) / runs)]);
  const words = rareWords(facts, sample);
  const row = (work, our, their, aim = "") => ({
    facts: size,
    work,
    memtend: ms(our),
    "server-memory": their ? ms(their) : "",
    faster: their ? `${(their / our).toFixed(1)}x` : "",
    aim,
  });
  const rows = [row("start", ours.started, theirs.started)];
  const medianOf = async (work) => {
    const times = [];
    for (const [n, fact] of sample.entries()) times.push(await time(() => work(fact, n)));
    return median(times);
  };
  const measure = async (work, our, their, aim) =>
    rows.push(row(work, await medianOf(our), their && (await medianOf(their)), aim));
  const nonEmpty = (list) => list.length > 0 || Promise.reject(new Error("a search found nothing"));
  const fresh = ({ subject, fact }, n) => ({ subject, fact: `${fact}, as of round ${n}` });

  await measure(
    "recall, one word",
    async (_, n) => nonEmpty((await ours.call("recall", { query: words[n] })).facts),
    async (_, n) => nonEmpty((await theirs.call("search_nodes", { query: words[n] })).entities),
    AIMS[size],
  );
  await measure(
    "recall, a sentence",
    async ({ fact }) => nonEmpty((await ours.call("recall", { query: fact })).facts),
    async ({ fact }) => nonEmpty((await theirs.call("search_nodes", { query: fact })).entities),
    AIMS[size],
  );
  await measure(
    "remember",
    (fact, n) => ours.call("remember", { ...fresh(fact, n), source: "user:chat" }),
    (fact, n) => theirs.call("create_entities", { entities: [entity({ id: `new${n}`, ...fresh(fact, n) })] }),
    AIMS[size],
  );
  await measure("review_queue", () => ours.call("review_queue", {}));
  await measure("confirm", ({ id }) => ours.call("confirm", { id, evidence: "The user said so again" }));
  const successors = [];
  await measure(
    "replace",
    async ({ id, fact }) =>
      successors.push(await ours.call("replace", { id, fact: `Not ${fact}`, source: "user:chat" })),
    ({ id, fact }) =>
      theirs.call("add_observations", { observations: [{ entityName: id, contents: [`Not ${fact}`] }] }),
  );
  await measure(
    "forget",
    (_, n) => ours.call("forget", { id: successors[n].id }),
    ({ id }) => theirs.call("delete_entities", { entityNames: [id] }),
  );
  await Promise.all([ours.close(), theirs.close()]);
  return rows;
}

export async function run({ sizes = [1000, 10_000, 100_000], seed, dir }) {
  const rows = [];
  for (const size of sizes) rows.push(...(await compare(size, seed, dir)));
  table("MCP over stdio, median call", rows);
}
