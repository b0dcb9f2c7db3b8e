import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { describeBacklog, openMemory } from "../../src/index.js";
import { createSite, inDays } from "../support/site.js";

/** `before` writes to the store while it is still plain. */
async function siteWith(ini = "", before = () => {}) {
  const site = createSite({ ini });
  before(site.agent, site);
  const memory = await openMemory({ config: site.config });
  onTestFinished(() => memory.close());
  const queued = async (options) => (await memory.review(options)).items.map(({ id, kind }) => `${kind} ${id}`);
  return { ...site, memory, queued };
}

const aged = (days, fields) => ({ created_at: inDays(-days), confirmed_at: inDays(-days), ...fields });

test("the queue has every kind of doubt, in order, each with its reason, source and age", async () => {
  const { agent, memory, queued } = await siteWith("", (plain) => {
    plain.exec("ALTER TABLE memory ADD last_used_at TEXT");
    plain.insert({ id: "found", source: "web:old" });
  });
  agent.insert({ id: "fresh" });
  agent.insert({ id: "idle", created_at: inDays(-400), last_used_at: inDays(-200) });
  agent.insert(aged(100, { id: "old" }));
  agent.insert({ id: "older", confirmed_at: Math.floor(Date.now() / 1000) - 300 * 86_400 });
  agent.insert({ id: "trip", fact: "Travelling this week" });
  agent.insert({ id: "dated", fact: "Travelling this week", expires_at: inDays(7) });
  agent.insert({ id: "vague", expires_at: "next week" });
  agent.insert({ id: "lisbon", expires_at: inDays(-1) });
  agent.insert(aged(500, { id: "berlin", fact: "Works from Berlin", superseded_by: "lisbon" }));
  agent.insert(aged(500, { id: "over", expires_at: inDays(-1) }));
  agent.insert({ id: "planted", source: "tool:x" });
  agent.insert({ id: "secret", fact: "the db password is Tr0ub4dor&3" });

  expect(await queued()).toEqual([
    "held planted",
    "held secret",
    "ended lisbon",
    "expiry vague",
    "flagged found",
    "temporary trip",
    "overdue older",
    "overdue old",
    "unused idle",
  ]);
  const queue = await memory.review();
  expect(queue).toMatchObject({ held: 2, backlog: 7, weeks: 1 });
  expect(queue.items[2]).toMatchObject({ previous: "berlin", detail: expect.stringContaining("Berlin") });
  expect(queue.items[6]).toMatchObject({ reason: "unconfirmed for 300 days", source: "user:chat", age_days: 300 });
  expect(JSON.stringify(queue)).not.toContain("Tr0ub4dor");

  await memory.confirm(["trip", "older", "old", "idle"]);
  await memory.approve(["planted", "found"]);
  await memory.snooze("secret");
  await memory.expire("vague", { never: true });
  await memory.revert("lisbon");
  await memory.confirm("berlin");
  expect(await memory.review()).toMatchObject({ items: [], held: 0, backlog: 0 });
});

test("a week has its share, held facts come on top, and the backlog says how long it will take", async () => {
  const { agent, memory, memtend, queued } = await siteWith();
  for (let n = 1; n <= 50; n++) agent.insert(aged(200 - n));
  agent.insert({ id: "planted", source: "web:x" });
  expect(await queued()).toHaveLength(21);
  expect(describeBacklog(await memory.review())).toBe("1 fact is held. The backlog is 50 facts: 3 weeks at 20 a week.");

  await memory.confirm(Array.from({ length: 18 }, (_, n) => `m${n + 1}`));
  await memory.snooze("m19");
  expect(await queued()).toEqual(["held planted", "overdue m20"]);
  expect(await memory.review()).toMatchObject({ backlog: 31, answered: 19 });
  expect(await queued({ more: true })).toHaveLength(21);

  const later = async (days) => (await memtend("review", "--json", { days })).json().map(({ id }) => id);
  expect((await later(8)).slice(1, 3)).toEqual(["m20", "m21"]);
  expect((await later(31)).slice(1, 3)).toEqual(["m19", "m20"]);
});

test("the backlog is exact on the day that the cut-off falls in", async () => {
  const { agent, memory } = await siteWith();
  for (let hour = -47.5; hour < 48; hour++) agent.insert(aged(90 + hour / 24));
  expect((await memory.review()).backlog).toBe(48);
});

test("a chain is asked about only if an earlier fact in it could still be true", async () => {
  const { agent, queued } = await siteWith();
  const past = { expires_at: inDays(-1) };
  agent.insert({ id: "porto", ...past });
  agent.insert({ id: "lisbon", superseded_by: "porto", ...past });
  agent.insert({ id: "planted", source: "web:x", ...past });
  agent.insert({ id: "true", superseded_by: "planted" });
  expect(await queued()).toEqual([]);
  agent.insert({ id: "berlin", superseded_by: "lisbon" });
  expect(await queued()).toEqual(["ended porto"]);
});

test("no fact is called unused until every reader's use has been on record for that long", async () => {
  const site = createSite({ ini: "[review]\nafter = 10y" });
  for (const fact of ["tea", "milk"]) site.agent.insert(aged(400, { id: fact, fact }));
  const unused = async (days) => (await site.memtend("review", "--json", { days })).json().map(({ id }) => id);
  await site.memtend("recall", "tea");
  expect(await unused(200)).toEqual([]);

  site.configure("[review]\nafter = 10y\nall_reads = true");
  await site.memtend("recall", "tea", { days: 200 });
  await site.memtend("recall", "tea", { days: 300 });
  expect([await unused(370), await unused(390)]).toEqual([[], ["milk"]]);
});

test("a column that has only just been added makes no fact unused", async () => {
  const { agent, queued } = await siteWith("", (plain) => plain.exec("ALTER TABLE memory ADD last_used_at"));
  agent.insert({ created_at: inDays(-400) });
  agent.insert({ created_at: inDays(-400), last_used_at: inDays(-3) });
  expect(await queued()).toEqual([]);
});

test("what checks found comes first, and unreadable evidence only after three failures", async () => {
  const { agent, memory, memtend, queued, write, dir } = await siteWith("[check]\nroots = app", (_, site) => {
    for (const name of ["changed", "wrong", "lost"]) site.write(`app/${name}`, "npm");
  });
  for (const id of ["changed", "wrong", "lost"]) {
    agent.insert({ id });
    await memtend("watch", id, "--file", `app/${id}`, ...(id === "changed" ? [] : ["--expect", "npm"]));
  }
  agent.insert(aged(300, { id: "old" }));
  agent.insert(aged(1, { id: "planted", source: "web:x" }));
  await memory.snooze("wrong");
  for (const name of ["changed", "wrong"]) write(`app/${name}`, "yarn");
  rmSync(join(dir, "app/lost"));

  await memtend("check", { days: 1 });
  await memtend("check", { days: 2 });
  expect(await queued()).toEqual(["held wrong", "held planted", "evidence changed", "overdue old"]);
  await memtend("check", { days: 3 });
  const { items, backlog } = await memory.review();
  expect([items[3].id, backlog]).toEqual(["lost", 3]);
  expect(items[0].detail).toContain("yarn");
  expect(items.map(({ reason }) => reason).join()).not.toContain("yarn");

  await memory.snooze("planted");
  expect(await queued()).not.toContain("held planted");
});

test("notes come up after 30 days, and several stores have one share between them", async () => {
  const site = createSite({ ini: "[store.notes]\nkind = notes\npath = notes\n[review]\nper_week = 2" });
  site.write("notes/MEMORY.md", "- Uses Helix\n- Uses pnpm\n");
  site.agent.insert();
  site.agent.insert(aged(300));
  await site.memtend("init");
  const stores = async (days) => (await site.memtend("review", "--json", { days })).json().map(({ store }) => store);
  expect([await stores(29), await stores(31)]).toEqual([["agent"], ["agent", "notes"]]);
});
