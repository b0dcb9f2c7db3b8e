import { expect, test } from "vitest";
import { erase, restore } from "../../../src/index.js";
import { adoptedSite, factsIn, grep, integrityOf } from "../../support/recovery.js";

const table = (id, end = "") => `CREATE TABLE memory (id ${id}, subject, fact, source,
  created_at DEFAULT CURRENT_TIMESTAMP, confirmed_at DEFAULT CURRENT_TIMESTAMP, expires_at,
  superseded_by REFERENCES memory (id) ON DELETE CASCADE ${end || ")"}`;

test.each([
  ["integer ids", table("INTEGER PRIMARY KEY AUTOINCREMENT"), BigInt],
  ["no rowid", table("TEXT PRIMARY KEY", ") WITHOUT ROWID"), String],
  ["a generated column", table("TEXT PRIMARY KEY", ", size AS (length(fact)), UNIQUE (subject, fact))"), String],
  ["UTF-16 text", `PRAGMA encoding = 'UTF-16le'; ${table("TEXT PRIMARY KEY")}`, String],
])("a table with %s is restored and erased from", async (_, schema, idOf) => {
  const before = (agent) => {
    agent.insert({ id: idOf(1), fact: "Prefers tea" });
    agent.insert({ id: idOf(2), fact: "The code is quokkamarker" });
    agent.insert({ id: idOf(3), fact: "The code was quokkaformer", superseded_by: idOf(2) });
  };
  const site = await adoptedSite({ schema, before });
  await site.backUp();
  const facts = factsIn(site.path);
  site.agent.exec("DELETE FROM memory");
  site.agent.insert({ id: idOf(4) });
  await restore(site.loaded(), { fact: "3" });
  expect(site.agent.live().map(String)).toEqual(["2", "4"]);
  await restore(site.loaded());
  expect([factsIn(site.path), site.agent.trash()]).toEqual([facts, ["4"]]);

  const receipt = await erase(site.loaded(), { matching: "quokkamarker" });
  expect(receipt).toMatchObject({ erased: 2, complete: true });
  await restore(site.loaded());
  expect([await grep(site, "quokka"), factsIn(site.path), integrityOf(site.path)]).toEqual([[], [facts[0]], "ok"]);
  expect(await site.faults()).toEqual([]);
});

test("a chain of 5,000 is restored and erased, with foreign keys on", async () => {
  const before = (agent) => {
    agent.exec("CREATE TABLE tag (fact REFERENCES memory ON DELETE CASCADE)");
    for (let n = 0, next = null; n < 5000; n++) next = agent.insert({ fact: `quokka step ${n}`, superseded_by: next });
  };
  const site = await adoptedSite({ before });
  await site.backUp();
  site.agent.exec("DELETE FROM memory");
  await restore(site.loaded(), { fact: "m7" });
  expect([site.agent.ids().length, site.agent.live()]).toEqual([5000, ["m1"]]);
  expect(await erase(site.loaded(), { ids: ["m7"] })).toMatchObject({ erased: 5000, complete: true });
  expect(await grep(site, "quokka")).toEqual([]);
});
