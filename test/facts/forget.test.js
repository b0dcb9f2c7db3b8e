import { expect, test } from "vitest";
import { idsOf, memorySite } from "../support/memory.js";
import { inDays } from "../support/site.js";

const counted = (count) => `WITH RECURSIVE step(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM step LIMIT ${count})`;

test("a current fact takes its chain to the trash, and undo brings every value back", async () => {
  const { memory, agent, chain, rows } = await memorySite();
  await chain("a", "b", "c");
  agent.exec("ALTER TABLE memory ADD extra; UPDATE memory SET extra = x'00ff', confirmed_at = 1893456000");
  const before = rows();
  expect(idsOf((await memory.forget("c")).facts)).toEqual(["a", "b", "c"]);
  expect([agent.ids(), idsOf(await memory.list({ state: "trashed" }))]).toEqual([[], ["a", "b", "c"]]);
  await memory.undo("c");
  expect([rows(), agent.trash()]).toEqual([before, []]);
});

test("a replaced fact goes alone, and the chain closes over it", async () => {
  const { memory, chain, links } = await memorySite();
  await chain("a", "b", "c");
  await memory.forget("b");
  expect(links()).toEqual({ a: "c", c: null });
  await memory.undo("b");
  expect(links()).toEqual({ a: "b", b: "c", c: null });
});

test("revert makes the previous fact hold again, and undo takes that back", async () => {
  const { memory, memtend, agent, chain } = await memorySite();
  await chain("a", "b", "c");
  await expect(memory.revert("b")).rejects.toThrow('replaced by "c"');
  expect((await memtend("revert", "c", "--json")).json()).toMatchObject([{ id: "b", superseded_by: null }]);
  await memory.revert("b");
  await expect(memory.revert("a")).rejects.toThrow("no fact that it replaced");
  expect(agent.live()).toEqual(["a"]);
  await memory.undo(["b", "c"]);
  expect(agent.live()).toEqual(["c"]);
});

test.each([[["b", "c"]], [["c", "b"]]])("reverts undone one by one as %j leave one fact current", async (order) => {
  const { memory, agent, chain, links } = await memorySite();
  await chain("a", "b", "c");
  await memory.revert("c");
  await memory.revert("b");
  await memory.undo(order[0]);
  expect(agent.live()).toEqual([order[0]]);
  await memory.undo(order[1]);
  expect(links()).toEqual({ a: "b", b: "c", c: null });
});

test("forget shows its plan, and does nothing without consent", async () => {
  const { memory, memtend, agent, chain } = await memorySite();
  await chain("a", "b");
  const unasked = await memtend("forget", "b");
  expect(unasked).toExitWith(2);
  expect(unasked.stdout).toMatch(/2 facts would go.*\na .*replaced.*\nb /);
  expect((await memtend("forget", "b", "--dry-run")).stdout).toContain("Would forget 2 facts");
  expect(await memtend("forget", "--yes")).toExitWith(2);
  expect(await memtend("forget", "b", "typo", "--yes")).toExitWith(1);
  await expect(memory.forget({})).rejects.toThrow("no fact was named");
  await memory.forget("b", { consent: () => false });
  expect(agent.ids()).toEqual(["a", "b"]);
});

test("a fact rewritten while the plan was on screen is not forgotten", async () => {
  const { memory, agent, add } = await memorySite();
  await add("a");
  const consent = () => Boolean(agent.exec("UPDATE memory SET fact = 'Something else'"));
  await expect(memory.forget("a", { consent })).rejects.toThrow("changed since it was shown");
  expect(agent.ids()).toEqual(["a"]);
});

test("one filter clears planted facts, and the same one brings them back, still held", async () => {
  const { memtend, agent, add } = await memorySite();
  await add("true");
  agent.exec(`${counted(600)} INSERT INTO memory (id, subject, fact, source) SELECT 'p' || k, 'x', k, 'web:bad.example' FROM step;
    UPDATE memory SET superseded_by = 'p1' WHERE id = 'true'`);
  const filter = ["--source", "web:bad*", "--since", "1d"];
  expect((await memtend("forget", ...filter, "--yes", "--json")).json()).toHaveLength(600);
  expect([agent.ids(), agent.live()]).toEqual([["true"], ["true"]]);
  expect((await memtend("undo", ...filter, "--json")).json()).toHaveLength(600);
  expect([agent.ids().length, agent.live()]).toEqual([601, ["true"]]);
});

test("a chain of 5,000 is forgotten and brought back", async () => {
  const { memory, agent, links } = await memorySite();
  agent.exec(`${counted(5000)} INSERT INTO memory (id, subject, fact, source, superseded_by)
    SELECT 'v' || k, 'x', k, 'user:chat', iif(k > 1, 'v' || (k - 1), NULL) FROM step`);
  const before = links();
  await memory.forget("v1");
  expect(await memory.history("v2500")).toHaveLength(5000);
  expect((await memory.undo("v1", { dryRun: true })).current).toEqual([]);
  expect(agent.ids()).toEqual([]);
  await memory.undo("v1");
  expect(links()).toEqual(before);
});

test("the user's foreign keys act as declared, and are reported", async () => {
  const { memtend, agent, add, chain } = await memorySite();
  await add("tagged");
  await chain("old", "pinned");
  agent.exec(`CREATE TABLE tag (fact REFERENCES memory ON DELETE CASCADE); INSERT INTO tag VALUES ('tagged');
    CREATE TABLE pin (fact REFERENCES memory); INSERT INTO pin VALUES ('pinned')`);
  const result = await memtend("forget", "tagged", "pinned", "--yes");
  expect(result).toExitWith(3);
  expect(result.stderr).toMatch(/1 row of tag.*pinned stays/s);
  expect([agent.ids(), agent.column("SELECT * FROM tag")]).toEqual([["old", "pinned"], []]);
  expect((await memtend("undo", "tagged")).stderr).toContain("Rows of tag");
});

test("undo needs a new expiry for a pruned fact, and overwrites no other", async () => {
  const { memory, memtend, agent, add } = await memorySite();
  agent.insert({ id: "trip", expires_at: inDays(-3) });
  await memtend("prune");
  await memory.forget(await add("a"));
  expect(await memtend("undo", "a", "trip")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--ttl 30d trip"),
  });
  expect(agent.ids()).toEqual([]);
  agent.insert({ id: "a", fact: "Another" });
  await expect(memory.undo("a")).rejects.toThrow("is in the store");
  await expect(memory.undo("typo")).rejects.toThrow("not in the trash");
  expect(await memtend("undo", "trip", "--ttl", "7d")).toExitWith(0);
  expect(agent.live()).toEqual(["a", "trip"]);
});
