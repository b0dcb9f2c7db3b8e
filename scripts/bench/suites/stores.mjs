// Stores of other kinds: a digest over mem0 beside starting mem0 and listing it, and a folder of notes.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { entry, execute, median, ms, ratio, root, table, time } from "../measure.mjs";

const RUNS = 5;
/** What the agent writes between two digests. */
const DAILY = 30;

/** The real mem0ai, on the files of a folder. It never calls its embedder or LLM here. */
const withMem0 = (folder, dimension, work) => [
  process.execPath,
  "-e",
  `const { Memory } = require("node:module").createRequire(${JSON.stringify(join(root, "package.json"))})("mem0ai/oss");
   const unused = { provider: "openai", config: { apiKey: "unused", baseURL: "http://127.0.0.1:1" } };
   const memory = new Memory({ embedder: unused, llm: unused, historyDbPath: ${JSON.stringify(join(folder, "memory.db"))},
     vectorStore: { provider: "memory", config: { dimension: ${dimension}, dbPath: ${JSON.stringify(join(folder, "vector_store.db"))} } } });
   memory.get("").then(async () => { ${work} }).then(() => process.exit());`,
];

const writers = {
  npm: (folder, dimension, from, count, seed) =>
    withMem0(
      folder,
      dimension,
      `const numbers = Array.from({ length: ${count} }, (_, index) => ${from} + index);
       const texts = numbers.map((n) => "Customer " + n + " prefers plan " + ((n * ${seed}) % 97) + ", paid yearly by invoice");
       await memory.vectorStore.insert(
         numbers.map((n) => Array.from({ length: ${dimension} }, (_, at) => Math.sin(n + at))),
         numbers.map(() => crypto.randomUUID()),
         texts.map((data, at) => ({ data, textLemmatized: data.toLowerCase(), user_id: "alice", createdAt: new Date().toJSON() })));`,
    ),
  Python: (folder, dimension, from, count, seed) => [
    join(root, "test/support/python-stand-in/python"),
    "-c",
    `import mem0, uuid
points = mem0.Collection(${JSON.stringify(join(folder, "qdrant"))}, "mem0", ${dimension})
mem0.connect(${JSON.stringify(join(folder, "history.db"))}, "CREATE TABLE IF NOT EXISTS history (memory_id, old_memory, new_memory)")
vector = [at / 7 for at in range(${dimension})]
points.db.execute("BEGIN")
for n in range(${from}, ${from + count}):
    id, data = str(uuid.uuid4()), f"Customer {n} prefers plan {n * ${seed} % 97}, paid yearly by invoice"
    points.write(id, mem0.PointStruct(id, vector, {"data": data, "text_lemmatized": data.lower(), "user_id": "alice", "created_at": mem0.now()}))
points.db.execute("COMMIT")`,
  ],
};

function siteIn(dir, name, kind) {
  const folder = join(dir, name, "store");
  mkdirSync(folder, { recursive: true });
  const config = join(dir, name, "memtend.ini");
  writeFileSync(config, `state_dir = state\n[backup]\ndir = backups\n[store.agent]\nkind = ${kind}\npath = store\n`);
  return { folder, digest: entry("digest", "--config", config) };
}

/** Runs a Node program, and returns its time and its peak memory in MB. */
async function measure(dir, [node, ...args]) {
  const [probe, peak] = [join(dir, "peak.cjs"), join(dir, "peak")];
  writeFileSync(
    probe,
    `process.on("exit", () => require("fs").writeFileSync(${JSON.stringify(peak)}, String(process.resourceUsage().maxRSS)))`,
  );
  const env = { ...process.env, HOME: dir, MEM0_DIR: dir, MEM0_TELEMETRY: "false" };
  const took = await time(() => execute([node, "-r", probe, ...args], { env, cwd: dir }));
  return { took, mb: Math.round(Number(readFileSync(peak, "utf8")) / 1024) };
}

const middle = (runs, key) => median(runs.map((each) => each[key]));

async function timeMem0(dir, flavour, size, dimension, seed) {
  const { folder, digest } = siteIn(dir, `${flavour}-${size}-${dimension}`, "mem0");
  const env = { ...process.env, HOME: dir, MEM0_DIR: dir, MEM0_TELEMETRY: "false" };
  const write = (from, count) => execute(writers[flavour](folder, dimension, from, count, seed), { env, cwd: dir });
  write(0, size);
  const first = await measure(dir, digest);
  const [ours, theirs] = [[], []];
  for (let day = 0; day < (flavour === "npm" ? RUNS : 3); day++) {
    write(size + day * DAILY, DAILY);
    ours.push(await measure(dir, digest));
    if (flavour !== "npm") continue;
    const getAll = `const { results } = await memory.getAll({ filters: { user_id: "alice" }, topK: 1e9 });
      if (results.length < ${size}) throw new Error("getAll listed " + results.length);`;
    theirs.push(await measure(dir, withMem0(folder, dimension, getAll)));
  }
  const baseline = theirs.length > 0 && middle(theirs, "took");
  return {
    files: flavour,
    memories: size,
    dimensions: dimension,
    "first digest": ms(first.took),
    [`digest after ${DAILY} writes`]: ms(middle(ours, "took")),
    "start mem0, getAll": baseline ? ms(baseline) : "-",
    "times faster": baseline ? ratio(baseline, middle(ours, "took")) : "-",
    "peak MB, memtend / mem0": `${middle(ours, "mb")} / ${baseline ? middle(theirs, "mb") : "-"}`,
  };
}

async function timeNotes(dir, files, inGit, seed) {
  const { folder, digest } = siteIn(dir, `notes-${inGit}`, "notes");
  const item = (file, line) => `- Service ${file} keeps setting ${(line * seed) % 97}, as agreed for release ${line}\n`;
  for (let file = 0; file < files; file++) {
    const items = Array.from({ length: 20 }, (_, line) => item(file, line));
    writeFileSync(join(folder, `${file}.md`), `---\nname: ${file}\n---\n# Service ${file}\n\n${items.join("")}`);
  }
  const git = (...args) => execute(["git", "-C", folder, "-c", "user.name=bench", "-c", "user.email=", ...args]);
  if (inGit) for (const args of [["init"], ["add", "."], ["commit", "-m", "notes"]]) git(...args);
  // A file that was written this instant is read again by the next run too.
  await sleep(2000);
  const first = await measure(dir, digest);
  const [quiet, edited] = [[], []];
  for (let day = 0; day < RUNS; day++) quiet.push(await measure(dir, digest));
  for (let day = 0; day < RUNS; day++) {
    for (let file = 0; file < 10; file++) appendFileSync(join(folder, `${file}.md`), item(file, 100 + day));
    edited.push(await measure(dir, digest));
  }
  return {
    files,
    facts: files * 20,
    "in git": inGit ? "yes" : "no",
    "first digest": ms(first.took),
    "nothing changed": ms(middle(quiet, "took")),
    "10 files edited": ms(middle(edited, "took")),
  };
}

export async function run({ sizes = [1e4], seed, dir }) {
  const rows = [];
  for (const size of sizes) {
    for (const flavour of Object.keys(writers)) {
      for (const dimension of [64, 1536]) rows.push(await timeMem0(dir, flavour, size, dimension, seed));
    }
  }
  table("A digest over a mem0 store (medians)", rows);
  table("A digest over a folder of notes", [
    await timeNotes(dir, 1000, false, seed),
    await timeNotes(dir, 1000, true, seed),
  ]);
}
