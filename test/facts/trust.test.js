import { expect, test } from "vitest";
import { idsOf, memorySite } from "../support/memory.js";
import { createSite } from "../support/site.js";

const SECRET = "Tr0ub4dor&3";
const web = { source: "web:example.org" };
const secrets = [
  { fact: `the db password is ${SECRET}` },
  { fact: `Connects to postgres://app:${SECRET}@db/app` },
  { subject: "db password", fact: SECRET },
  { source: `https://me:${SECRET}@example.org` },
];

test.each(secrets)("a credential is refused on write, and not repeated: %j", async (fields) => {
  const { add, replace, agent } = await memorySite();
  await add("a");
  for (const write of [() => add("b", fields), () => replace("a", "b", fields)]) {
    const { message, next, exitCode } = await write().catch((error) => error);
    expect([exitCode, message]).toEqual([2, expect.stringContaining("was not stored")]);
    expect(message + next).not.toContain(SECRET);
  }
  expect(agent.ids()).toEqual(["a"]);
});

test("a credential written by plain SQL is never recalled or shown, and the next job holds it", async () => {
  const { memory, memtend, agent, write } = await memorySite({ ini: "[check]\nroots = app" });
  write("app/notes.txt", "text");
  const ids = secrets.map((fields) => agent.insert({ subject: "db", source: "file:notes.txt", ...fields }));
  expect([await memory.recall("db"), (await memory.prompt()).facts]).toEqual([[], []]);
  const commands = [["list"], ["review"], ["watches"], ["history", ids[2]], ["forget", "--dry-run", ...ids]];
  for (const words of [...commands, ...commands.map((words) => [...words, "--json"]), ["digest", "--dry-run"]]) {
    const { stdout } = await memtend(...words);
    expect(stdout, String(words)).toContain("[masked]");
    expect(stdout, String(words)).not.toContain(SECRET);
  }
  await memtend("prune");
  expect(agent.live()).toEqual([]);
});

test("a lone secret stays masked where it is quoted as a fact's past", async () => {
  const { memtend, agent, replace } = await memorySite();
  const lone = { subject: "db password", fact: SECRET };
  for (const id of ["replaced", "edited"]) agent.insert({ id, ...lone });
  agent.insert({ ...lone, expires_at: "2020-01-01" });
  await memtend("backup");
  await memtend("digest");
  await replace("replaced", "next");
  agent.exec("UPDATE memory SET fact = 'In the vault' WHERE id = 'edited'");
  for (const job of ["digest", "prune"]) {
    const { stdout } = await memtend(job, "--dry-run");
    expect(stdout, job).toContain("[masked]");
    expect(stdout, job).not.toContain(SECRET);
  }
});

test("only a person's approval releases an untrusted fact, and only for the text that they saw", async () => {
  const { memory, agent } = await memorySite();
  agent.insert({ id: "p", source: "Web:example.org" });
  await expect(memory.confirm("p")).rejects.toThrow("it is held");
  await expect(memory.approve("p", { actor: "agent:x" })).rejects.toThrow("may not approve");
  await memory.expire("p", { never: true });
  await memory.snooze("p");
  await memory.forget("p");
  await memory.undo("p");
  await memory.approve("p", { dryRun: true });
  expect(agent.live()).toEqual([]);

  const seen = await memory.get("p");
  await memory.approve("p");
  expect(agent.live()).toEqual(["p"]);
  agent.exec(
    "INSERT INTO memory (id, subject, fact, source) VALUES ('p', '', 'New', '') ON CONFLICT DO UPDATE SET fact = 'New'",
  );
  await expect(memory.answer(seen, { verb: "approve" })).rejects.toThrow("changed since it was shown");
  expect(agent.live()).toEqual([]);
});

test("a held replacement displaces nothing until approved, and goes alone if forgotten", async () => {
  const { memory, agent, add, replace } = await memorySite();
  await add("true");
  await replace("true", "planted", web);
  expect(agent.live()).toEqual(["true"]);
  expect(idsOf((await memory.forget("planted")).facts)).toEqual(["planted"]);
  expect(agent.live()).toEqual(["true"]);
  await memory.undo("planted");
  await memory.approve("planted");
  expect(agent.live()).toEqual(["planted"]);
  agent.exec("UPDATE memory SET fact = 'Other' WHERE id = 'planted'");
  expect(agent.live()).toEqual([]);
});

test("a trusted correction settles every held one before it", async () => {
  const { memory, agent, add, replace } = await memorySite();
  await add("a");
  for (const id of ["p1", "p2", "p3"]) await replace("a", id, web);
  expect(idsOf((await memory.review()).items)).toEqual(["p1", "p2", "p3"]);
  await replace("a", "b");
  expect([agent.live(), (await memory.review()).items]).toEqual([["b"], []]);
});

test("held corrections can be approved together, in any order", async () => {
  const { memory, agent, add, replace } = await memorySite();
  await add("a");
  for (const id of ["p1", "p2", "p3"]) await replace("a", id, web);
  await memory.approve(["p3", "p1", "p2"]);
  expect(agent.live()).toEqual(["p3"]);
});

test("an untrusted writer gains nothing by repeating a trusted fact, and can't keep the user from saying one", async () => {
  const { agent, add, replace } = await memorySite();
  await add("a");
  await add("b");
  await replace("a", "copy", { ...web, fact: "Fact b" });
  await add("first", { ...web, fact: "Uses Helix" });
  await add("mine", { fact: "Uses Helix" });
  expect(agent.live()).toEqual(["a", "b", "mine"]);
});

test("untrusted facts found at adoption stay live, and are flagged until approved", async () => {
  const { memtend, agent } = createSite();
  agent.insert({ id: "found", ...web });
  await memtend("init");
  expect(agent.live()).toEqual(["found"]);
  expect((await memtend("review", "--json")).json()).toMatchObject([
    { reason: expect.stringContaining("before adoption") },
  ]);
  expect(await memtend("approve", "found")).toExitWith(0);
  expect((await memtend("review", "--json")).json()).toEqual([]);
});
