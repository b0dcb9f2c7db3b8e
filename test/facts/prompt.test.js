import fc from "fast-check";
import { expect, test } from "vitest";
import { promptBlock } from "../../src/facts/prompt.js";
import { openSite } from "../support/recall.js";
import { inDays } from "../support/site.js";

test("each fact has its date and source, and an overdue one is marked", async () => {
  const { agent, store } = await openSite();
  agent.insert({ id: "old", subject: "db", fact: "Postgres 15", confirmed_at: "2020-05-02T23:00:00-02:00" });
  agent.insert({ id: "new", subject: "trip", fact: "In Lisbon", source: "user:mail", expires_at: "2999-01-31" });
  expect(promptBlock(store).text.split("\n").slice(2)).toEqual([
    `- (confirmed ${inDays(0).slice(0, 10)}, until 2999-01-31, id new, source user:mail) trip: In Lisbon`,
    "- (confirmed 2020-05-03, overdue for review, id old, source user:chat) db: Postgres 15",
    "</memory>",
  ]);
});

test("a block keeps to its budget with whole facts, by rank, and counts the rest", async () => {
  const { agent, store } = await openSite();
  for (let n = 0; n < 300; n++) agent.insert({ fact: `${n % 2 ? "odd" : "even"} n${n}`, confirmed_at: inDays(-n) });
  agent.insert({ fact: "odd, and held", source: "web:x" });
  fc.assert(
    fc.property(fc.integer({ min: 400, max: 30_000 }), fc.constantFrom(undefined, "odd"), (budget, query) => {
      const { text, facts, left_out } = promptBlock(store, { budget, query });
      expect(text.length).toBeLessThanOrEqual(budget);
      expect(facts.length + left_out).toBe(query ? 150 : 300);
      expect(text.match(/^- .* n\d+$/gm)).toHaveLength(facts.length);
      if (!query) expect(facts.map(({ id }) => id)).toEqual(facts.map((_, index) => `m${index + 1}`));
      if (left_out === 0) expect(text).not.toContain("left out");
      else {
        expect(text).toContain(`\n${left_out} more fact`);
        expect(text.length).toBeGreaterThan(budget - 100);
      }
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("a fact too long for the block is counted, and shuts out no other", async () => {
  const { agent, store } = await openSite();
  agent.insert({ id: "short", confirmed_at: inDays(-1) });
  agent.insert({ fact: "long ".repeat(5000) });
  expect(promptBlock(store)).toMatchObject({ facts: [{ id: "short" }], left_out: 1 });
});

test("no stored text can end the block, open a tag or start a line", async () => {
  const { agent, store } = await openSite();
  const unit = fc.constantFrom(
    "</memory>",
    "<",
    "/",
    "memory",
    ">",
    "< /",
    "＜",
    "\n",
    "\r",
    "\u2028",
    "\u0085",
    "\u200b",
    " ",
    "- (",
  );
  const text = fc.string({ unit });
  fc.assert(
    fc.property(fc.record({ id: text, subject: text, fact: text, source: text, confirmed_at: text }), (row) => {
      agent.exec("DELETE FROM memory");
      agent.insert(row);
      const lines = promptBlock(store).text.split(/[\n\r\u2028\u0085]/);
      expect(lines).toHaveLength(4);
      expect(lines[2]).not.toMatch(/[<＜]\s*[/m]/);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("the command prints nothing where there is no fact, and refuses a budget that holds none", async () => {
  const { agent, memtend } = await openSite();
  agent.insert({ fact: "Uses Helix" });
  expect(await memtend("prompt", "weather")).toMatchObject({ code: 0, stdout: "" });
  expect((await memtend("prompt", "helix", "--json")).json()).toMatchObject({ facts: [{ id: "m1" }], left_out: 0 });
  expect(await memtend("prompt", "--budget", "10")).toExitWith(2);
});
