import { closeSync, openSync, readdirSync, rmSync, statSync, truncateSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hold, release } from "../../src/facts/holds.js";
import { recallFacts } from "../../src/facts/recall.js";
import { catchUp, purgeIndex, withIndex } from "../../src/search/open.js";
import { openSite, storeOf } from "../support/recall.js";
import { connectAgent, createSite, inDays, run } from "../support/site.js";

const indexOf = (site) => join(site.state, "index/agent.db");
const ids = (store, query) => recallFacts(store, query, { limit: 10_000 }).map(({ id }) => id);
const fill = (agent, count) =>
  agent.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})
    INSERT INTO memory (id, subject, fact, source) SELECT 'f' || i, 'bulk', 'Filler number ' || i, 'user' FROM n`);

/** By another process: opening these files here would drop this one's locks on them. */
const hasBytes = async (site, text) => (await run("grep", ["-rqai", text, join(site.state, "index")])).code === 0;

test("after any writes, the index is what a fresh one would be, and has exactly the view's facts", async () => {
  const { agent, store } = await openSite();
  const id = fc.constantFrom(..."abcdef");
  const values = {
    fact: fc.constantFrom("tea", "tea tea milk", "away this week", "東京", ""),
    source: fc.constantFrom("user", "user", "web:x"),
    expires_at: fc.constantFrom(null, null, inDays(-1), inDays(1), "soon"),
    confirmed_at: fc.constantFrom(inDays(0), inDays(-100)),
    superseded_by: fc.option(id, { freq: 2 }),
  };
  const sql = (text) => (row) => agent.db.prepare(text).run(row);
  const own = (work) => (row) => store.write({ actor: "user:test", action: "test" }, () => work(row));
  const writes = [
    sql(
      `REPLACE INTO memory (id, subject, ${Object.keys(values)}) VALUES (:id, 'all', ${Object.keys(values).map((name) => `:${name}`)})`,
    ),
    ...Object.keys(values).map((name) => sql(`UPDATE memory SET ${name} = :${name} WHERE id = :id`)),
    sql("DELETE FROM memory WHERE id = :id"),
    sql("UPDATE memory SET id = coalesce(:superseded_by, 'a') WHERE id = :id"),
    own((row) => hold(store, row.id, "check")),
    own((row) => release(store, row.id, "check")),
    own((row) => {
      store.prepare("REPLACE INTO memtend_fact (id, approved_by, accepted) VALUES (?, 'user:test', 1)").run(row.id);
      store.logEvent(row.id, "approve");
    }),
  ];
  const contents = () =>
    withIndex(store, (index) =>
      [
        // An "ended" entry is only a hint, which the queue checks.
        "SELECT id, nullif(kind, 'ended'), confirmed, expires, expired, text_hash, subject_hash, terms FROM entry ORDER BY id",
        "SELECT * FROM term",
        "SELECT * FROM tally WHERE facts AND kind <> 'ended'",
        "SELECT facts, length FROM place",
      ].map((query) => index.db.prepare(query).all()),
    );
  const step = fc.tuple(
    fc.constantFrom(writes[0], writes[0], writes[5], ...writes),
    fc.record({ id, ...values }),
    fc.boolean(),
  );
  fc.assert(
    fc.property(fc.array(step, { minLength: 15, maxLength: 30 }), (steps) => {
      for (const [write, row, look] of steps) {
        try {
          write(row);
        } catch (error) {
          expect(error.code).toMatch(/^SQLITE_CONSTRAINT/);
        }
        if (look) expect(ids(store, "all").sort()).toEqual(agent.live());
      }
      const followed = contents();
      store.renewEpoch();
      expect(followed).toEqual(contents());
    }),
    { seed: 1, numRuns: 100 },
  );
});

test.each([
  ["deleted", (file) => rmSync(join(file, ".."), { recursive: true })],
  ["cut short", (file) => truncateSync(file, 30_000)],
  ["overwritten", (file) => overwrite(file, 0)],
  ["overwritten past its first page", (file) => overwrite(file, 4096)],
  ["missing a table", (file) => new Database(file).exec("DROP TABLE term").close()],
  ["of another format", (file) => new Database(file).exec("DELETE FROM entry; PRAGMA user_version = 999").close()],
])("an index that is %s is built again", async (_, damage) => {
  const site = await openSite();
  fill(site.agent, 500);
  catchUp(site.store);
  site.store.close();
  damage(indexOf(site));
  expect(ids(await storeOf(site), "filler")).toHaveLength(500);
});

function overwrite(file, from) {
  const descriptor = openSync(file, "r+");
  writeSync(descriptor, Buffer.alloc(statSync(file).size - from, "junk"), 0, undefined, from);
  closeSync(descriptor);
}

test("changes that were trimmed from the log are not missed", async () => {
  const { agent, store } = await openSite();
  agent.insert({ id: "a", fact: "tea" });
  for (const [id, trimmed] of [
    ["b", "id = 'b'"],
    ["c", "seq < (SELECT max(seq) FROM memtend_log)"],
  ]) {
    catchUp(store);
    agent.insert({ id, fact: "tea" });
    agent.insert({ fact: "milk" });
    agent.exec(`DELETE FROM memtend_log WHERE ${trimmed}`);
    expect(ids(store, "tea")).toContain(id);
  }
});

test.each([0, 1, 5])("an older copy of the store is noticed after %i writes to it", async (writes) => {
  const site = await openSite();
  site.agent.insert({ id: "a", fact: "tea" });
  site.agent.db.prepare("VACUUM INTO ?").run(join(site.dir, "older.db"));
  site.agent.exec("UPDATE memory SET fact = 'coffee'");
  catchUp(site.store);
  site.store.close();
  site.agent.db.close();
  await run("cp", [join(site.dir, "older.db"), site.path]);
  const agent = connectAgent(site.path);
  for (let n = 0; n < writes; n++) agent.insert({ fact: "milk" });
  const store = await storeOf(site);
  expect([ids(store, "tea"), ids(store, "coffee"), ids(store, "milk").length]).toEqual([["a"], [], writes]);
});

test("a change of [trust] reaches the index", async () => {
  const site = await openSite();
  site.agent.insert({ fact: "tea", source: "tool:x" });
  expect(ids(site.store, "tea")).toEqual([]);
  site.configure("[trust]\nuntrusted = web:*");
  expect(ids(await storeOf(site), "tea")).toEqual(["m1"]);
});

test("processes that start together, beside a writer, each see every fact", async () => {
  const site = await openSite();
  fill(site.agent, 25_000);
  const results = await Promise.all(
    [1, 2, 3, 4].map((n) => {
      site.agent.insert({ fact: `wanted${n}` });
      return site.memtend("recall", `wanted${n} 24999`, "--json");
    }),
  );
  for (const result of results) expect(result.json()).toHaveLength(2);
  expect(withIndex(site.store, (index) => index.value("SELECT facts FROM place"))).toBe(25_004);
});

test("a build that runs out of time, or is killed, is taken up again, even after a VACUUM", async () => {
  const site = await openSite();
  fill(site.agent, 35_000);
  for (const _ of [1, 2]) expect(() => catchUp(site.store, 0)).toThrow("not built yet");
  site.agent.exec("DELETE FROM memory WHERE rowid <= 5000; VACUUM");
  const killed = site.memtend("recall", "filler");
  await sleep(500);
  killed.child.kill("SIGKILL");
  await killed;
  expect(withIndex(site.store, (index) => index.value("SELECT facts FROM term WHERE term = 'bulk'"))).toBe(30_000);
});

test("the index is private, and holds no credential and no held text", async () => {
  const site = await openSite();
  site.agent.insert({ fact: "the db password is Tr0ub4dor&3" });
  site.agent.insert({ fact: "planted", source: "web:x" });
  site.agent.insert({ fact: "innocent" });
  catchUp(site.store);
  expect(await Promise.all(["tr0ub4dor", "plant", "innoc"].map((text) => hasBytes(site, text)))).toEqual([
    false,
    false,
    true,
  ]);
  const folder = join(site.state, "index");
  for (const name of [".", ...readdirSync(folder)]) expect(statSync(join(folder, name)).mode & 0o077).toBe(0);
});

test("a purge leaves no byte of a removed fact, while another connection goes on searching", async () => {
  const site = await openSite();
  const server = await storeOf(site);
  fill(site.agent, 2000);
  site.agent.insert({ id: "x", fact: "Diagnosed with zq7xw" });
  expect(ids(server, "zq7xw")).toEqual(["x"]);
  site.agent.exec("DELETE FROM memory WHERE id = 'x'");
  catchUp(site.store);
  expect(await hasBytes(site, "zq7xw")).toBe(true);
  expect(purgeIndex(site.store)).toBe(true);
  expect(await hasBytes(site, "zq7xw")).toBe(false);
  expect(ids(server, "filler")).toHaveLength(2000);
});

test("a dry run sees new writes, and leaves the index as it was", async () => {
  const site = createSite();
  const store = await storeOf(site);
  catchUp(store);
  site.agent.insert({ fact: "tea" });
  expect(ids(await storeOf(site, { dryRun: true }), "tea")).toEqual(["m1"]);
  expect(connectAgent(indexOf(site)).all("SELECT * FROM entry")).toEqual([]);
});
