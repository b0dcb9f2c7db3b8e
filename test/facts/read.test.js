import { expect, test } from "vitest";
import { idsOf, memorySite } from "../support/memory.js";
import { createSite, inDays } from "../support/site.js";

test("list filters by subject, source, state and date", async () => {
  const { memory, agent } = await memorySite();
  agent.insert({ id: "old", subject: "Éditeur", created_at: "2020-01-01T00:00:00Z" });
  agent.insert({ id: "held", subject: "a[b]?", source: "web:example.org" });
  agent.insert({ id: "expired", expires_at: inDays(-1), created_at: 1_600_000_000 });
  agent.insert({ id: "replaced", superseded_by: "old" });
  for (const [filter, ids] of [
    [{}, ["old"]],
    [{ subject: "éDIT*" }, ["old"]],
    [{ subject: "a[b]?" }, ["held"]],
    [{ subject: "%" }, []],
    [{ source: "WEB:*" }, ["held"]],
    [{ since: "2d" }, ["held"]],
    [{ before: "2020-06-01", state: "all" }, ["old"]],
    [{ since: new Date("2020-06-01"), before: "1d", state: "all" }, ["expired"]],
    ...["held", "expired", "replaced"].map((state) => [{ state }, [state]]),
  ]) {
    expect(idsOf(await memory.list(filter)), JSON.stringify(filter)).toEqual(ids);
  }
  await expect(memory.list({ since: "last week" })).rejects.toThrow("neither a date nor");
  await expect(memory.list({ state: "gone" })).rejects.toThrow("no state");
});

test("list prints one line a fact whatever it holds, over many pages, and leaves a plain store plain", async () => {
  const { memtend, agent } = createSite();
  expect((await memtend("list", "--json")).json()).toEqual([]);
  agent.db.transaction(() => {
    for (let count = 0; count < 2001; count++) agent.insert({ fact: "a\nb\x1b[2J\u202e" });
  })();
  const lines = (await memtend("list")).stdout.trimEnd().split("\n");
  expect(lines).toHaveLength(2001);
  expect(lines[0]).toContain(String.raw`a\nb\u{1b}[2J\u{202e}`);
  expect(new Set(idsOf((await memtend("list", "--json")).json())).size).toBe(2001);
  expect(agent.column("SELECT name FROM sqlite_schema WHERE name GLOB 'memtend*'")).toEqual([]);
});

test("history shows the chain from any of its ids, with who changed what and when", async () => {
  const { memory, memtend, agent, chain } = await memorySite();
  await chain("a", "b", "c");
  await memory.revert("c");
  agent.exec("UPDATE memory SET fact = 'Edited', confirmed_at = '2020-01-01' WHERE id = 'b'");
  await memory.confirm("b", { actor: "agent:cursor" });
  for (const id of ["a", "b", "c"]) expect(idsOf(await memory.history(id))).toEqual(["a", "b", "c"]);
  const { stdout } = await memtend("history", "b");
  expect(stdout.replace(/\d{4}-\d\d-\d\d \d\d:\d\d:\d\d {2}|, confirmed \d{4}[\d-]+/g, "")).toBe(
    `a  [notes] Fact a  (replaced, user:chat)
    user:test (add): written
    user:test (replace): replaced by b
b  [notes] Edited  (user:chat)
    user:test (replace): written
    user:test (replace): replaced by c
    user:test (revert): made current again
    plain SQL: text edited, confirmed
    agent:cursor (confirm): confirmed
c  [notes] Fact c  (trashed, user:chat)
    user:test (replace): written
    user:test (revert): removed
`,
  );
  expect(await memtend("history", "typo")).toExitWith(1);
});
