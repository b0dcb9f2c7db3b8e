import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { filesUnder, otherSite } from "../../support/other-store.js";
import { startReferenceServer } from "../../support/reference-server.js";

async function graphSite() {
  const site = otherSite();
  const call = await startReferenceServer(join(site.dir, "memory.jsonl"));
  await call("create_entities", {
    entities: [
      { name: "Ann", entityType: "person", observations: ["Drinks tea", 'Says "hi"\nand leaves'] },
      { name: "Bob", entityType: "person", observations: ["Drinks tea"] },
    ],
  });
  await call("create_relations", { relations: [{ from: "Ann", to: "Bob", relationType: "knows" }] });
  site.configure("kind = mcp-jsonl\npath = memory.jsonl");
  const facts = () => site.open((store) => store.column("SELECT subject || ': ' || fact FROM live_memory ORDER BY 1"));
  return { ...site, call, facts };
}

const FACTS = ["Ann: Drinks tea", 'Ann: Says "hi"\nand leaves', "Bob: Drinks tea"];

test("each observation is a fact, also once an editor has saved the file", async () => {
  const site = await graphSite();
  expect(await site.facts()).toEqual(FACTS);
  site.write("memory.jsonl", `\uFEFF${site.read("memory.jsonl").replaceAll("\n", "\r\n\r\n")}\r\n`);
  expect(await site.facts()).toEqual(FACTS);
});

test("a broken line is named and backed up, its facts stay, and the rest is read", async () => {
  const site = await graphSite();
  await site.facts();
  const broken = site
    .read("memory.jsonl")
    .replace('leaves"]}', "leaves")
    .replace('["Drinks tea"]', '["Drinks coffee"]');
  site.write("memory.jsonl", broken);
  expect(await site.facts()).toEqual([...FACTS.slice(0, 2), "Bob: Drinks coffee"]);
  expect((await site.memtend("status")).stdout).toContain("memory.jsonl, line 1, is not an entity");
  await site.memtend("run");
  expect(site.read("memory.jsonl")).toBe(broken);
  expect(Object.values(filesUnder(join(site.dir, "backups")))).toContain(broken);
});

test("a change is refused with the way on, and write = true is a fault in the config", async () => {
  const site = await graphSite();
  const [{ id }] = (await site.memtend("list", "--json")).json();
  const before = site.read("memory.jsonl");
  const refused = await site.memtend("forget", id, "--yes");
  expect(refused).toExitWith(1);
  expect(refused.stderr).toMatch(/takes no lock.*memtend import.*memtend mcp/s);
  site.configure("kind = mcp-jsonl\npath = memory.jsonl\nwrite = true");
  expect(await site.memtend("list")).toExitWith(2);
  expect(site.read("memory.jsonl")).toBe(before);
});

test("an erase stays incomplete until the server has dropped the fact, and then leaves no copy", async () => {
  const site = await graphSite();
  await site.call("add_observations", { observations: [{ entityName: "Bob", contents: ["Keeps a quokka"] }] });
  await site.memtend("backup");
  expect(await site.memtend("erase", "--matching", "quokka", "--yes")).toExitWith(3);
  expect(await site.facts()).toEqual(FACTS);
  await site.memtend("backup");
  await site.call("delete_observations", { deletions: [{ entityName: "Bob", observations: ["Keeps a quokka"] }] });
  expect(await site.memtend("apply")).toExitWith(0);
  expect(Object.entries(filesUnder(site.dir)).flatMap(([name, bytes]) => (/quokka/.test(bytes) ? name : []))).toEqual(
    [],
  );
});

test("a server that keeps rewriting the file never makes a fact look deleted", async () => {
  const site = await graphSite();
  let writing = true;
  const writer = (async () => {
    for (let count = 0; writing; count++) {
      await site.call("add_observations", { observations: [{ entityName: "Bob", contents: [`Note ${count}`] }] });
    }
  })();
  while ((await site.facts()).length < 60) await setImmediate();
  writing = false;
  await writer;
  const events = await site.open((store) =>
    store.column("SELECT DISTINCT event FROM memtend_log WHERE event <> 'found'"),
  );
  expect(events).toEqual(["insert"]);
});
