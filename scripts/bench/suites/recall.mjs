// Recall beside plain FTS5 ranking, the review queue beside the recipe's query, and the commands beside bare Node.
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { openMemory } from "../../../dist/index.js";
import { entry, execute, median, medianTime, ms, ratio, table, time } from "../measure.mjs";
import { adoptedSite } from "../stores.mjs";
import { scripts } from "../texts.mjs";

const QUESTIONS = 200;
/** Plain FTS5 takes about a second a question at 1M facts. */
const QUESTIONS_WHEN_LARGE = 30;

function randomFrom(seed) {
  let state = seed;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

/** What a developer would build without memtend: FTS5 over the live facts, any word, ranked by BM25. */
function plainSearch(db, spaced) {
  db.function("spaced", spaced);
  db.exec(`CREATE VIRTUAL TABLE temp.plain USING fts5(id UNINDEXED, subject, fact, tokenize = "porter unicode61 categories 'L* N* M*'");
    INSERT INTO plain (rowid, id, subject, fact)
    SELECT rowid, id, subject, spaced(fact) FROM memory WHERE id IN (SELECT id FROM live_memory) ORDER BY rowid;
    INSERT INTO plain (plain) VALUES ('optimize')`);
  const best = db
    .prepare(`SELECT (SELECT id FROM memory WHERE rowid = n) FROM (
      SELECT rowid AS n FROM plain WHERE plain MATCH ? ORDER BY bm25(plain), rowid DESC LIMIT 10)`)
    .pluck();
  return (question) => best.all([...new Set(spaced(question).split(" "))].map((word) => `"${word}"`).join(" OR "));
}

/** Six words: from one fact, as when the store has the answer, or each from another, as when it hasn't. */
function questionsFor(db, count, seed, joint) {
  const random = randomFrom(seed);
  const last = db.prepare("SELECT max(rowid) FROM memory").pluck().get();
  const fact = db.prepare("SELECT fact FROM memory WHERE rowid >= ? LIMIT 1").pluck();
  const words = () => fact.get(1 + random(last)).split(joint);
  return Array.from({ length: count }, (_, index) => {
    const one = words();
    return Array.from({ length: 6 }, () => {
      const from = index % 2 ? words() : one;
      return from.splice(random(from.length), 1)[0];
    }).join(joint);
  });
}

async function search(site, label, seed, count, joint = " ") {
  const db = new Database(site.db);
  const questions = questionsFor(db, count, seed, joint);
  const plain = plainSearch(db, (text) => text.replaceAll(joint, " "));
  const memory = await openMemory({ config: site.config });
  await memory.recall("warm");
  const times = { ours: [], theirs: [] };
  let [kept, wanted] = [0, 0];
  for (const question of questions) {
    let ours, theirs;
    times.ours.push(await time(async () => (ours = await memory.recall(question))));
    times.theirs.push(await time(() => (theirs = plain(question))));
    kept += ours.filter((fact) => theirs.includes(fact.id)).length;
    wanted += theirs.length;
  }
  await memory.close();
  db.close();
  return {
    facts: label,
    recall: ms(median(times.ours)),
    slowest: ms(Math.max(...times.ours)),
    "plain FTS5": ms(median(times.theirs)),
    ratio: ratio(median(times.ours), median(times.theirs)),
    "top 10 kept": `${((100 * kept) / wanted).toFixed(1)}%`,
  };
}

async function upkeep(site, size) {
  const db = new Database(site.db);
  const memory = await openMemory({ config: site.config });
  const insert = db.prepare(
    "INSERT INTO memory (id, subject, fact, source) SELECT ?, subject, fact, source FROM memory WHERE rowid = ?",
  );
  const afterWrite = [];
  for (let index = 1; index <= 101; index++) {
    insert.run(`bench-${index}`, index);
    afterWrite.push(await time(() => memory.recall("unheard")));
  }
  const recipe = db.prepare(
    "SELECT * FROM live_memory WHERE confirmed_at < datetime('now', '-90 days') ORDER BY confirmed_at LIMIT 20",
  );
  const row = {
    facts: size,
    "catch up on one write": ms(median(afterWrite)),
    prompt: ms(await medianTime(21, () => memory.prompt())),
    "review queue": ms(await medianTime(21, () => memory.review())),
    "the recipe's review query": ms(await medianTime(3, () => recipe.all())),
  };
  await memory.close();
  db.close();
  return row;
}

/** Each run follows one of bare Node, and asks something new, so that it has uses to record. */
async function commands(site, size, seed) {
  const db = new Database(site.db);
  const questions = questionsFor(db, 30, seed + 1, " ");
  db.close();
  const hook = (event) => execute(entry("memtend", "hook", "--config", site.config), { input: JSON.stringify(event) });
  const runs = {
    "bare Node": () => execute([process.execPath, "-e", "0"]),
    recall: (index) => execute(entry("memtend", "recall", "--config", site.config, questions[index])),
    "hook, prompt": (index) => hook({ hook_event_name: "UserPromptSubmit", prompt: questions[index + 15] }),
    "hook, session start": () => hook({ hook_event_name: "SessionStart" }),
  };
  const times = Object.fromEntries(Object.keys(runs).map((name) => [name, []]));
  for (let index = 0; index < 15; index++) {
    for (const [name, run] of Object.entries(runs)) times[name].push(await time(() => run(index)));
  }
  const cell = (each) => `${ms(median(each))} (${ratio(median(each), median(times["bare Node"]))})`;
  return { facts: size, ...Object.fromEntries(Object.entries(times).map(([name, each]) => [name, cell(each)])) };
}

/** A store whose texts are rewritten by SQL, which may call `convert`. */
function rewritten(folder, size, seed, sql, convert = String) {
  const site = adoptedSite(folder, "daily", size, seed);
  const db = new Database(site.db);
  db.function("convert", convert);
  db.exec(sql);
  db.close();
  return site;
}

export async function run({ sizes = [1000, 10_000, 100_000], seed, dir }) {
  const folder = join(dir, "site");
  const rows = { search: [], upkeep: [], commands: [] };
  for (const size of sizes) {
    const site = adoptedSite(folder, "daily", size, seed);
    rmSync(join(folder, "state/index"), { recursive: true, force: true });
    const build = await time(() => execute(entry("memtend", "recall", "--config", site.config, "first")));
    const bytes = statSync(join(folder, "state/index/agent.db")).size;
    rows.search.push(await search(site, size, seed, size > 100_000 ? QUESTIONS_WHEN_LARGE : QUESTIONS));
    rows.commands.push(await commands(site, size, seed));
    rows.upkeep.push({
      ...(await upkeep(site, size)),
      "first build": ms(build),
      "index / store": ratio(bytes, statSync(site.db).size),
    });
  }

  const size = Math.min(Math.max(...sizes), 30_000);
  for (const [name, joint] of [
    ["Hindi", " "],
    ["Japanese", "の"],
  ]) {
    const site = rewritten(folder, size, seed, "UPDATE memory SET fact = convert(fact)", scripts[name]);
    rows.search.push(await search(site, `${size}, ${name}`, seed, QUESTIONS, joint));
  }
  const few = Math.min(size, 5000);
  // Each is joined to between 10 and 70 others.
  const lengthen = `CREATE TEMP TABLE short AS SELECT fact FROM memory;
    UPDATE memory SET fact = (
      WITH RECURSIVE step(k) AS (SELECT 0 UNION ALL SELECT k + 1 FROM step WHERE k < 10 + memory.rowid % 61)
      SELECT group_concat(short.fact, ' ') FROM step JOIN short ON short.rowid = 1 + (memory.rowid * (2 * k + 1) + k * k) % ${few})`;
  rows.search.push(await search(rewritten(folder, few, seed, lengthen), `${few}, long`, seed, QUESTIONS));

  table("Six-word questions, through the library (medians)", rows.search);
  table("The index and the queue (medians)", rows.upkeep);
  table("Commands (medians)", rows.commands);
}
