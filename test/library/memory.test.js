import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MemtendError, openMemory, withMemory } from "../../src/index.js";
import { idsOf, memorySite } from "../support/memory.js";
import { createSite, inDays, root, run } from "../support/site.js";

const fact = { subject: "editor", fact: "Uses Helix", source: "user:chat" };

test("the manual's example runs against the built package, and ends by itself", async () => {
  const site = createSite();
  mkdirSync(join(site.dir, "node_modules"));
  symlinkSync(root, join(site.dir, "node_modules/memtend"));
  const [, example] = /^```js\n(.*?)^```/ms.exec(readFileSync(join(root, "docs/library.md"), "utf8"));
  const result = await run(process.execPath, [site.write("agent.mjs", example)], {
    env: { MEMTEND_CONFIG: site.config },
  });
  expect(result).toExitWith(0);
  expect(result.stdout).toMatch(/<memory>.*Uses Helix.*<\/memory>/s);
  expect(site.agent.column("SELECT fact FROM live_memory")).toEqual(["Uses Helix"]);
});

test("the guide's Python agent sees only what is live", async () => {
  const site = await memorySite();
  const [, example] = /^```python\n(.*?)^```/ms.exec(readFileSync(join(root, "docs/agents.md"), "utf8"));
  const { stdout } = await run("python3", ["-", site.path], { input: example });
  expect(stdout.match(/(?<=\) ').*(?=')/g).sort()).toEqual(["In Lisbon this week", "Uses Helix"]);
  expect(site.agent.column("SELECT subject FROM memory WHERE expires_at NOT NULL")).toEqual(["travel"]);
});

test("calls run in the order in which they are made, past one that fails, and close waits for them", async () => {
  const { memory } = await memorySite();
  const calls = [
    memory.add({ ...fact, id: "a" }),
    memory.confirm("typo"),
    memory.replace("a", { ...fact, fact: "Uses Zed", id: "b" }),
    memory.recall("editor"),
    memory.close(),
    memory.list(),
  ];
  const [, failed, , recalled, , late] = await Promise.allSettled(calls);
  expect(idsOf(recalled.value)).toEqual(["b"]);
  expect(failed.reason).toBeInstanceOf(MemtendError);
  expect(failed.reason).toMatchObject({ exitCode: 1, next: expect.stringContaining("memtend list") });
  expect(late.reason.message).toContain("closed");
});

test("a dry run returns what would happen, and changes nothing", async () => {
  const { memory, agent, add, chain, rows } = await memorySite();
  await chain("a", "b");
  await memory.forget(await add("gone"));
  const state = () => [
    rows(),
    agent.trash(),
    agent.all("SELECT * FROM memtend_log"),
    agent.all("SELECT * FROM memtend_review"),
  ];
  const before = state();
  const dryRun = { dryRun: true };
  expect((await memory.add(fact, dryRun)).state).toBe("live");
  expect((await memory.replace("b", fact, dryRun)).state).toBe("live");
  expect((await memory.expire("b", { ttl: "0" }, dryRun))[0].state).toBe("expired");
  expect(idsOf(await memory.confirm("b", dryRun))).toEqual(["b"]);
  expect(idsOf(await memory.snooze("b", dryRun))).toEqual(["b"]);
  expect(idsOf(await memory.revert("b", dryRun))).toEqual(["a"]);
  expect(idsOf((await memory.forget("b", dryRun)).facts)).toEqual(["a", "b"]);
  expect(idsOf((await memory.undo("gone", dryRun)).facts)).toEqual(["gone"]);
  expect(state()).toEqual(before);
  expect(await memory.recall("helix")).toEqual([]);
});

test("writing and recall use the first store unless another is named; list covers all", async () => {
  const other = createSite();
  const { memory } = await memorySite({ ini: `[store.other]\npath = ${other.path}` });
  await memory.add({ ...fact, id: "first" });
  await memory.add({ ...fact, id: "second" }, { store: "other" });
  expect(idsOf(await memory.recall("helix"))).toEqual(["first"]);
  expect((await memory.list()).map(({ store }) => store)).toEqual(["agent", "other"]);
  expect(idsOf(await memory.recall("", { store: "other" }))).toEqual(["second"]);
  await expect(memory.list({}, { store: "typo" })).rejects.toThrow('no store "typo"');
});

test("a store is opened by its path alone, and a missing one is never created", async () => {
  const { path, dir, agent } = createSite();
  await withMemory({ db: path }, (memory) => memory.add({ ...fact, id: "a" }));
  expect(agent.live()).toEqual(["a"]);
  await expect(openMemory({ db: join(dir, "missing.db") })).rejects.toThrow("does not exist");
});

test("a busy store is an error to retry, and the memory goes on working", async () => {
  const { memory, agent } = await memorySite({ ini: "[prune]\nlock_timeout = 50ms" });
  agent.exec("BEGIN IMMEDIATE");
  await expect(memory.add(fact)).rejects.toMatchObject({ exitCode: 75 });
  agent.exec("COMMIT");
  expect((await memory.add(fact)).duplicate).toBe(false);
});

test.each([
  ["overdue", { verb: "confirm" }],
  ["overdue", { verb: "snooze" }],
  ["overdue", { verb: "forget" }],
  ["overdue", { verb: "expire", expiry: { ttl: "0" } }],
  ["overdue", { verb: "expire", expiry: { ttl: "1y" } }],
  ["overdue", { verb: "replace", fact: "Something new" }],
  ["overdue", { verb: "replace", fact: "Said already" }],
  ["held", { verb: "approve" }],
  ["held", { verb: "forget" }],
  ["held", { verb: "replace", fact: "Something new" }],
  ["ended", { verb: "revert" }],
  ["ended", { verb: "forget" }],
])("an answer about a fact that is %s settles it, and can be taken back: %j", async (id, answer) => {
  const { memory, agent, rows } = await memorySite();
  agent.insert({ id: "overdue", confirmed_at: "2020-01-01T00:00:00Z" });
  agent.insert({ id: "held", source: "web:example.org" });
  agent.insert({ id: "ended", expires_at: inDays(-1) });
  agent.insert({ id: "before", superseded_by: "ended" });
  agent.insert({ id: "displaced", fact: "Said already", superseded_by: "held" });
  const state = async () => [rows(), agent.live(), await memory.review()];
  const before = await state();
  const { takeBack } = await memory.answer(
    before[2].items.find((item) => item.id === id),
    answer,
  );
  expect(idsOf((await memory.review()).items)).not.toContain(id);
  await takeBack();
  expect(await state()).toEqual(before);
});
