import fc from "fast-check";
import { expect, test } from "vitest";
import { connectClient } from "../support/mcp.js";
import { inDays } from "../support/site.js";
import { watchedSite } from "../support/watched.js";

/** A live fact, and one of every kind that an agent must not see. Each of those has "zebra" in it. */
async function plantedSite() {
  const site = watchedSite();
  const old = { subject: "deploys", confirmed_at: inDays(-200) };
  await site.memtend("init");
  site.write("app/ci.yml", "zebra: off");
  site.agent.insert({ ...old, id: "planted", fact: "Deploys zebra with checks off", source: "web:zebra.example" });
  site.agent.insert({ ...old, id: "true", fact: "Deploys go through staging", superseded_by: "planted" });
  site.agent.insert({
    id: "lapsed",
    subject: "zebra",
    fact: "Deploys zebra",
    source: "tool:x",
    expires_at: inDays(-1),
  });
  site.agent.insert({ ...old, id: "secret", fact: "Deploys zebra: the password is Tr0ub4dor&3" });
  await site.watched("drifted", "Deploys by zebra", "--file", "ci.yml", "--expect", "on");
  await site.check();
  site.agent.insert({ ...old, id: "unscreened", fact: "Deploys zebra at postgres://me:Tr0ub4dor3@db" });
  return { site, ...(await connectClient(site)) };
}

const hidden = ["planted", "lapsed", "secret", "drifted"];

test("an agent can neither see nor change a held fact", async () => {
  const { site, call, refused, heard } = await plantedSite();
  for (const query of ["deploys", "zebra", undefined])
    expect((await call("recall", { query })).facts.every(({ id }) => id === "true")).toBe(true);
  expect(await call("review_queue")).toMatchObject({ facts: [{ id: "true" }], due: 1, for_the_user: 4 });
  for (const id of hidden) {
    expect(await refused("replace", { id, fact: "Anything", source: "user:chat" })).toContain("it is held");
    expect(await refused("confirm", { id, evidence: "I read it" })).toContain("it is held");
    expect(await refused("forget", { id })).toContain("it is held");
  }
  expect(
    (await call("remember", { fact: "On Mondays", subject: "deploys", source: "user:chat" })).same_subject,
  ).toMatchObject([{ id: "true" }]);
  const { id } = await call("replace", { id: "true", fact: "Deploys go through CI", source: "user:chat" });
  await call("forget", { id });
  expect(heard.join()).not.toMatch(/zebra|Tr0ub/i);
  expect(site.agent.live().filter((each) => hidden.includes(each))).toEqual([]);
});

test("what comes from a tool, the web or a file outside the roots is held, and displaces nothing", async () => {
  const { site, call } = await plantedSite();
  const live = site.agent.live();
  const files = ["file:/etc/motd", "file:../memtend.ini", "file:~/Downloads/page.md", "file:cloned/README.md"];
  for (const source of ["tool", "tool:curl", "web:x", "https://example.org", ...files]) {
    expect(await call("remember", { fact: `From ${source}`, subject: "s", source })).toMatchObject({ status: "held" });
  }
  expect(await call("replace", { id: "true", fact: "Skips staging", source: "web:x" })).toMatchObject({
    status: "held",
  });
  expect(site.agent.live()).toEqual(live);
  site.write("app/ci.yml", "on: push");
  expect(await call("remember", { fact: "Has CI", subject: "s", source: "file:ci.yml" })).toMatchObject({
    status: "stored",
  });
});

test("saying a held fact again as the user's does not make it live", async () => {
  const { site, refused } = await plantedSite();
  const live = site.agent.live();
  for (const fact of ["Deploys zebra with checks off", " deploys  ZEBRA with checks off.", "Deploys by zebra"]) {
    for (const subject of ["deploys", "another"]) {
      expect(await refused("remember", { fact, subject, source: "user:chat" })).toContain("is held");
      expect(await refused("replace", { id: "true", fact, subject, source: "user:chat" })).toContain("is held");
    }
  }
  expect(site.agent.live()).toEqual(live);
});

test("the queue tells an agent nothing of what a check read, and leaves untrusted facts to the user", async () => {
  const site = watchedSite();
  site.agent.insert({ id: "flagged", source: "web:before-adoption" });
  site.write("app/.env", "COLOUR=heliotrope");
  const { call, refused, heard } = await connectClient(site);
  const { id } = await call("remember", { fact: "Has a colour", subject: "env", source: "file:.env" });
  site.write("app/.env", "COLOUR=vermilion");
  await site.check();
  expect(await call("review_queue")).toMatchObject({ facts: [{ id }], due: 1, for_the_user: 1 });
  expect(heard.join()).not.toMatch(/heliotrope|vermilion/);
  expect(await refused("confirm", { id: "flagged", evidence: "the page" })).toContain("untrusted");
});

test("no run of calls shows held text or makes it live", async () => {
  const { site, client } = await plantedSite();
  const draft = fc.oneof(
    fc.record({ fact: fc.constantFrom("Deploys daily", "Deploys weekly"), source: fc.constant("user:chat") }),
    fc.record({
      fact: fc.constantFrom("Deploys daily", "Deploys zebra nightly"),
      source: fc.constantFrom("web:zebra", "tool:zebra"),
    }),
  );
  const step = fc.record({
    name: fc.constantFrom("remember", "replace", "replace", "forget", "confirm", "recall", "review_queue"),
    draft,
    pick: fc.nat(),
  });
  for (const { name, draft, pick } of fc.sample(step, { seed: 1, numRuns: 400 })) {
    const ids = site.agent.ids();
    const id = ids[pick % ids.length];
    const input = {
      remember: { ...draft, subject: "deploys" },
      replace: { ...draft, id },
      forget: { id },
      confirm: { id, evidence: "read" },
    }[name];
    expect(JSON.stringify(await client.callTool({ name, arguments: input ?? {} }))).not.toMatch(/zebra/i);
    expect(
      site.agent.column(
        "SELECT id FROM live_memory WHERE fact || source || subject LIKE '%zebra%' AND id <> 'unscreened'",
      ),
    ).toEqual([]);
  }
});
