import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { recallFacts } from "../../src/facts/recall.js";
import { openMemory } from "../../src/index.js";
import { openSite } from "../support/recall.js";
import { createSite, inDays, shared } from "../support/site.js";

/** A store of these texts, and a search that gives texts. */
async function searchOver(texts) {
  const site = await openSite();
  site.agent.db.transaction(() => texts.map((fact) => site.agent.insert({ subject: "", fact })))();
  return Object.assign((query, limit) => recallFacts(site.store, query, { limit }).map(({ fact }) => fact), site);
}

test("search syntax is ordinary text, and a question finds facts that share only some of its words", async () => {
  const find = await searchOver(["The prod db is Postgres", "API v2.1 is frozen", "The cat is called Miso"]);
  expect(find(`what's the "prod" db? (v2.1) AND -x`).sort()).toEqual(["API v2.1 is frozen", "The prod db is Postgres"]);
  for (const query of ["NEAR(", "terms:*", '"', "^ + -", "\0"]) expect(find(query)).toEqual([]);
});

test("a fact is found by its own text, whatever that holds", async () => {
  const find = await searchOver(["Something else"]);
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: "grapheme" }), fc.string());
  fc.assert(
    fc.property(text, (noise) => {
      const id = find.agent.insert({ fact: `${noise} anchor` });
      find(noise);
      expect(recallFacts(find.store, `${noise} anchor`).map((fact) => fact.id)).toEqual([id]);
      find.agent.db.prepare("DELETE FROM memory WHERE id = ?").run(id);
    }),
    { seed: 1, numRuns: 300 },
  );
});

describe("a word finds its fact, and no other", () => {
  const facts = {
    tea: "मुझे चाय पसंद है",
    lookalike: "पास में दो सांड हैं",
    need: "ज़रूरी काम",
    tokyo: "東京に住んでいる",
    kyoto: "京都は東にある",
    coffee: "毎朝コーヒーを飲む",
    code: "Pythonでコードを書く",
    cat: "我有一只猫",
    seoul: "서울에 살아요",
    thai: "ฉันชอบกินข้าวผัด",
    russian: "Живёт в Москве",
    arabic: "يُحِبُّ القَهْوَة",
    greek: "ΟΔΟΣ Ερμού",
    german: "Wohnt in der Hauptstraße, beim Café",
    deploy: "Deploys are running through staging",
    emoji: "Marks releases with 🚀",
  };
  test.each([
    ["पसंद", "tea"],
    ["मुझे क्या पसंद है?", "tea"],
    ["जरूरी", "need"],
    ["東京", "tokyo"],
    ["どこに住んでいますか", "tokyo"],
    ["京都", "kyoto"],
    ["コーヒー", "coffee"],
    ["ｺｰﾋｰ", "coffee"],
    ["ＰＹＴＨＯＮ", "code"],
    ["猫", "cat"],
    ["我的猫叫什么", "cat"],
    ["서울에서", "seoul"],
    ["ข้าวผัด", "thai"],
    ["ЖИВЕТ", "russian"],
    ["يحب", "arabic"],
    ["οδός", "greek"],
    ["hauptstrasse", "german"],
    ["cafe", "german"],
    ["how do we run a deployed app?", "deploy"],
    ["🚀", "emoji"],
  ])("%s", async (query, name) => {
    const find = await searchOver(Object.values(facts));
    expect(find(query)).toEqual([facts[name]]);
  });
});

test("the fact that shares more words comes first, even in a store of two", async () => {
  const find = await searchOver(["The staging database is Postgres and runs in Frankfurt", "Staging"]);
  expect(find("staging database")[0]).toContain("Postgres");
});

test("words such as 'the' find a fact only when there are no others", async () => {
  const find = await searchOver(["I do what I can", "Likes The Who", "The database is Postgres"]);
  expect(find("What database do I use?")).toEqual(["The database is Postgres"]);
  expect(find("the who")[0]).toBe("Likes The Who");
});

test("the one long fact with every common word is found among thousands with some", async () => {
  const words = ["alpha", "beta", "gamma"];
  const texts = Array.from({ length: 12_000 }, (_, n) => `${words[n % 4] ?? "delta"} filler n${n}`);
  const find = await searchOver(["alpha beta gamma and four more", ...texts]);
  expect(find("alpha beta gamma")[0]).toBe("alpha beta gamma and four more");
  expect(find("alpha beta", 7000)).toHaveLength(6001);
});

test("the top ten agree with SQLite's own BM25", async () => {
  const ranks = fc.sample(fc.noBias(fc.integer({ min: 0, max: 8000 })), { seed: 1, numRuns: 180_600 });
  const draw = (count) => ranks.splice(-count).map((rank) => `w${Math.floor(Math.exp(rank / 1000))}`);
  const find = await searchOver(Array.from({ length: 12_000 }, (_, n) => draw(5 + (n % 21)).join(" ")));
  find.agent.exec("CREATE VIRTUAL TABLE temp.plain USING fts5(fact); INSERT INTO plain SELECT fact FROM memory");
  let kept = 0;
  for (let asked = 0; asked < 100; asked++) {
    const words = [...new Set(draw(6))];
    const best = find.agent.column("SELECT fact FROM plain(?) ORDER BY rank, rowid DESC LIMIT 10", words.join(" OR "));
    kept += find(words.join(" ")).filter((fact) => best.includes(fact)).length;
  }
  expect(kept).toBeGreaterThanOrEqual(950);
});

test("only live facts are recalled, as they stand at this moment", async () => {
  const { agent, store } = await openSite();
  const found = () => recallFacts(store, "berlin").map(({ id }) => id);
  agent.insert({ id: "true", fact: "Lives in Berlin" });
  agent.insert({ id: "ended", fact: "Visits Berlin", expires_at: inDays(-1) });
  agent.insert({ id: "secret", fact: "The Berlin db password is Tr0ub4dor&3" });
  expect(found()).toEqual(["true"]);

  agent.insert({ id: "planted", fact: "Left Berlin", source: "web:page" });
  agent.exec("UPDATE memory SET superseded_by = 'planted' WHERE id = 'true'");
  expect(found()).toEqual(["true"]);
  agent.exec("UPDATE memory SET source = 'user:chat' WHERE id = 'planted'");
  expect(found()).toEqual(["planted"]);
});

test("a fact stops being recalled as its expiry passes, and is back once a wrong clock is put right", async () => {
  const { agent, memtend } = createSite();
  agent.insert({ fact: "In Lisbon", expires_at: inDays(7) });
  const count = async (days) => (await memtend("recall", "lisbon", "--json", { days })).json().length;
  expect([await count(0), await count(365), await count(0)]).toEqual([1, 0, 1]);
});

test("tables with other shapes are searched", async () => {
  const columns = "subject, fact, source, created_at, confirmed_at, expires_at, superseded_by";
  for (const [key, options] of [
    ["INTEGER", ""],
    ["TEXT", "WITHOUT ROWID"],
  ]) {
    const { agent, store } = await openSite({
      schema: `CREATE TABLE memory (id ${key} PRIMARY KEY, ${columns}) ${options}`,
    });
    agent.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10100)
      INSERT INTO memory (id, fact) SELECT 9007199254740000 + i, CAST('blob ' || i AS BLOB) FROM n`);
    expect(recallFacts(store, "10100")).toMatchObject([{ id: "9007199254750100", fact: "blob 10100" }]);
    agent.exec("INSERT INTO memory (id, fact) VALUES (7, 424242)");
    expect(recallFacts(store, "424242")).toMatchObject([{ id: "7" }]);
  }
});

test.each(["adopted", "plain"])("a write-locked %s store is read without a wait", async (state) => {
  const { agent, memtend } = createSite({ ini: "[prune]\nlock_timeout = 10m" });
  agent.insert({ fact: "Uses Helix" });
  if (state === "adopted") await memtend("init");
  agent.exec("BEGIN IMMEDIATE");
  expect((await memtend("recall", "helix", "--json")).json()).toHaveLength(1);
  expect((await memtend("prompt")).stdout).toContain("Uses Helix");
});

test("the command takes loose words or stdin, and refuses a limit that is not a count", async () => {
  const { agent, memtend } = createSite();
  agent.insert({ id: "007", fact: "Uses Helix\n\u001b[2J" });
  expect((await memtend("recall", "which", "editor,", "helix?")).stdout).toMatch(/^007 .*Helix\\n\\u\{1b\}.*\n$/);
  expect((await memtend("recall", "-", "--json", { input: "helix" })).json()).toMatchObject([
    { id: "007", store: "agent" },
  ]);
  for (const words of [[], ["helix", "--limit", "0"], ["helix", "--limit", "many"]]) {
    expect(await memtend("recall", ...words)).toExitWith(2);
  }
});

const offices = shared("data/changing-facts.jsonl");

test.skipIf(!offices)("questions about an office return its current holder, and never a former one", async () => {
  const memory = await openMemory({ config: createSite().config });
  const current = new Map();
  for (const line of readFileSync(offices, "utf8").trim().split("\n")) {
    const { subject, questions, values } = JSON.parse(line);
    let id;
    for (const { value } of values) {
      const fact = { subject, fact: `The ${subject} is ${value}`, source: "user:chat" };
      id = (await (id ? memory.replace(id, fact) : memory.add(fact))).id;
    }
    current.set(id, questions);
  }
  const hits = [];
  for (const [id, questions] of current) {
    for (const question of questions) {
      const found = (await memory.recall(question)).map((fact) => fact.id);
      expect(found.filter((each) => !current.has(each))).toEqual([]);
      hits.push(found.slice(0, 3).includes(id));
    }
  }
  await memory.close();
  expect(hits.filter(Boolean).length / hits.length).toBeGreaterThanOrEqual(0.9);
});
