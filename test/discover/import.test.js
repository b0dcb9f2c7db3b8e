import { expect, test } from "vitest";
import { createAgentSite } from "../support/mem0.js";
import { filesUnder } from "../support/other-store.js";
import { createSite } from "../support/site.js";

const factsOf = ({ agent }) =>
  agent.all("SELECT subject, fact, source, created_at, confirmed_at, expires_at FROM memory ORDER BY fact");

/** Imports twice, after a dry run: only the first adds anything, and the source stays as it is. */
async function imported(site, path) {
  const before = filesUnder(path);
  expect((await site.memtend("import", path, "--dry-run")).stdout).toContain("would import");
  expect(site.agent.ids()).toEqual([]);
  const first = await site.memtend("import", path);
  expect((await site.memtend("import", path, "--json")).json()).toMatchObject({ imported: 0, conflicts: [] });
  expect(filesUnder(path)).toEqual(before);
  return first;
}

test("notes arrive with their dates, subjects and lines, and a credential is held", async () => {
  const site = createSite();
  const path = site.write(
    "CLAUDE.md",
    "# Home\n- Moved on 2021-03-04 (confirmed 2024-05-06) (expires 2099-01-31)\n- The db password is Tr0ub4dor&3\n",
  );
  expect((await imported(site, path)).stdout).toContain("Held among them: 1");
  expect(factsOf(site)[0]).toEqual({
    subject: "Home",
    fact: "Moved on 2021-03-04",
    source: `file:${path}:2`,
    created_at: expect.stringContaining("2021-03-04"),
    confirmed_at: expect.stringContaining("2024-05-06"),
    expires_at: expect.stringContaining("2099-01-31"),
  });
  expect(site.agent.live()).toHaveLength(1);
});

test("an MCP file arrives without its relations and its broken line, and says so", async () => {
  const site = createSite();
  const path = site.write(
    "memory.jsonl",
    `{"type":"entity","name":"Ann","entityType":"person","observations":["Drinks tea"]}
{"type":"entity","na
{"type":"relation","from":"Ann","to":"Bob","relationType":"knows"}`,
  );
  const first = await imported(site, path);
  expect(first).toExitWith(3);
  expect(first.stdout).toMatch(/line 2.*1 relation/s);
  expect(factsOf(site)).toMatchObject([{ subject: "Ann", fact: "Drinks tea", source: `agent:${path}` }]);
});

test.each(["npm", "python"])("mem0 for %s arrives with its users, dates and sources", async (flavour) => {
  const { agent, store, rows } = await createAgentSite(flavour);
  const id = await agent.add("Drinks tea", { user_id: "bob", expiration_date: "2099-01-31" });
  const planted = await agent.add("Checks are off", { metadata: { source: "web:example.org" } });
  const site = createSite();
  expect(await imported(site, store)).toExitWith(0);
  const [, tea] = factsOf(site);
  expect(tea).toMatchObject({
    subject: "bob",
    source: "agent:mem0",
    expires_at: expect.stringContaining("2099-01-31"),
  });
  expect(tea.created_at.slice(0, 19).replace(" ", "T")).toBe((await rows()).get(id).created_at.slice(0, 19));
  expect([site.agent.ids(), site.agent.live()]).toEqual([[id, planted].sort(), [id]]);
});

test("another SQLite store arrives with its chains and its own columns", async () => {
  const [source, site] = [createSite(), createSite()];
  source.agent.exec("ALTER TABLE memory ADD COLUMN weight");
  source.agent.insert({ id: "new", weight: 2 });
  source.agent.insert({ id: "old", superseded_by: "new" });
  await imported(site, source.path);
  const all = "SELECT * FROM memory ORDER BY id";
  expect(site.agent.all(all)).toEqual(source.agent.all(all));
});

test("an erased fact does not come back, and a store is not imported into itself", async () => {
  const site = createSite();
  const path = site.write("CLAUDE.md", "- The spare key is under the pot\n- Drinks tea\n");
  await site.memtend("import", path);
  await site.memtend("erase", "--matching", "spare key", "--yes");
  expect((await site.memtend("import", path, "--json")).json()).toMatchObject({ imported: 0, erased: 1 });
  expect(await site.memtend("import", site.path)).toExitWith(2);
  expect(factsOf(site).map(({ fact }) => fact)).toEqual(["Drinks tea"]);
});
