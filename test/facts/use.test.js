import { expect, onTestFinished, test, vi } from "vitest";
import { recallFacts } from "../../src/facts/recall.js";
import { noteUseRecording } from "../../src/facts/use.js";
import { openSite } from "../support/recall.js";
import { inDays } from "../support/site.js";

const used = (agent) => agent.column("SELECT id FROM memtend_use ORDER BY id");

test("reading records use, and changes no fact, no column and no log", async () => {
  const { agent, memtend } = await openSite();
  agent.insert({ fact: "tea", confirmed_at: inDays(-200) });
  agent.insert({ fact: "milk" });
  const before = [agent.all("SELECT * FROM memory"), agent.all("SELECT * FROM memtend_log")];
  await memtend("recall", "tea");
  expect(used(agent)).toEqual(["m1"]);
  expect([agent.all("SELECT * FROM memory"), agent.all("SELECT * FROM memtend_log")]).toEqual(before);
});

test.each([
  ["TEXT", null, (value) => Date.parse(`${value}Z`)],
  ["INTEGER", 1_600_000_000, (value) => value * 1000],
  ["INTEGER", 1_600_000_000_000, (value) => value],
])("the user's own %s column that held %s is written in its own spelling", async (type, old, toTime) => {
  const { agent, memtend } = await openSite();
  agent.exec(`ALTER TABLE memory ADD last_used_at ${type}`);
  agent.insert({ fact: "tea", last_used_at: old });
  await memtend("prompt");
  expect(Math.abs(toTime(agent.column("SELECT last_used_at FROM memory")[0]) - Date.now())).toBeLessThan(600_000);
});

test("a use that met a locked store is written by the next job", async () => {
  const { agent, memtend, store } = await openSite();
  agent.insert({ fact: "tea" });
  agent.exec("BEGIN IMMEDIATE");
  expect(await memtend("recall", "tea")).toExitWith(0);
  agent.exec("COMMIT");
  expect(used(agent)).toEqual([]);
  noteUseRecording(store);
  expect(used(agent)).toEqual(["m1"]);
});

test("a trigger that refuses the write fails no read, and the use is still on record", async () => {
  const { agent, memtend } = await openSite();
  agent.exec(`ALTER TABLE memory ADD last_used_at TEXT;
    CREATE TRIGGER frozen BEFORE UPDATE ON memory BEGIN SELECT RAISE(ABORT, 'frozen'); END`);
  agent.insert({ fact: "tea" });
  expect((await memtend("recall", "tea", "--json")).json()).toHaveLength(1);
  expect(used(agent)).toEqual(["m1"]);
});

test("a process that stays open writes its uses together, a few seconds later", async () => {
  const { agent, store } = await openSite();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  for (const fact of ["tea", "milk"]) {
    agent.insert({ fact });
    recallFacts(store, fact);
  }
  expect(used(agent)).toEqual([]);
  vi.advanceTimersByTime(5000);
  expect(used(agent)).toEqual(["m1", "m2"]);
});
