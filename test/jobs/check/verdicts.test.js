import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LONG_AGO, watchedSite } from "../../support/watched.js";

const manifest = (manager) => JSON.stringify({ name: "app", packageManager: manager }, null, 2);
const onManager = ["--file", "app/package.json", "--json-path", "packageManager", "--expect", "npm"];

async function npmSite() {
  const site = watchedSite();
  site.write("app/package.json", manifest("npm@10.8.2"));
  await site.watched("manager", "Uses npm", ...onManager);
  return site;
}

test("a fact is confirmed while its evidence agrees, held when it doesn't, and released when it returns", async () => {
  const site = await npmSite();
  expect(await site.start("check")).toExitWith(0);
  expect(site.confirmed()).toEqual(["manager"]);
  expect(site.agent.all("SELECT actor, action, changed FROM memtend_log WHERE event = 'update'")).toEqual([
    { actor: "check:package.json", action: "check", changed: 16 },
  ]);

  site.write("app/package.json", manifest("pnpm@9.1.0"));
  const drifted = await site.check();
  expect(drifted).toExitWith(3);
  expect(drifted.findings).toMatchObject([
    { id: "manager", kind: "mismatch", before: "npm@10.8.2", now: "pnpm@9.1.0" },
  ]);
  expect(drifted.stderr).not.toMatch(/Uses npm|pnpm@/);
  expect(site.agent.live()).toEqual([]);

  site.write("app/package.json", manifest("npm@11.0.0"));
  expect(await site.check()).toMatchObject({ code: 0, released: ["manager"], findings: [] });
  expect(site.agent.all("SELECT id, fact FROM live_memory")).toEqual([{ id: "manager", fact: "Uses npm" }]);
});

test("a dry run says what would be held and changes nothing", async () => {
  const site = await npmSite();
  site.write("app/package.json", manifest("pnpm@9"));
  const state = readFileSync(join(site.state, "state.db"));
  expect((await site.memtend("check", "--dry-run")).stdout).toContain("manager would be held");
  expect(site.agent.live()).toEqual(["manager"]);
  expect(readFileSync(join(site.state, "state.db")).equals(state)).toBe(true);
});

test("a check lifts no hold but its own, and confirms no held fact", async () => {
  const site = watchedSite();
  await site.memtend("init");
  site.write("app/package.json", manifest("yarn@4"));
  site.agent.insert({ id: "planted", source: "web:page", confirmed_at: LONG_AGO });
  await site.memtend("watch", "planted", ...onManager);
  expect((await site.check()).held).toEqual(["planted"]);
  site.write("app/package.json", manifest("npm@10"));
  expect(await site.check()).toMatchObject({ released: ["planted"], confirmed: 0 });
  expect([site.agent.live(), site.confirmed()]).toEqual([[], []]);
});

test("an approved fact is not held again until its evidence changes again", async () => {
  const site = await npmSite();
  site.write("app/package.json", manifest("pnpm@9"));
  await site.check();
  expect(await site.memtend("approve", "manager")).toExitWith(0);
  expect(await site.check()).toMatchObject({ code: 0, held: [], confirmed: 0 });
  expect(site.agent.live()).toEqual(["manager"]);
  site.write("app/package.json", manifest("yarn@4"));
  expect((await site.check()).held).toEqual(["manager"]);
});

test("evidence that can't be read neither confirms nor holds, and is queued the third time", async () => {
  const site = await npmSite();
  const queue = async () => (await site.memtend("review", "--json")).json();
  site.agent.exec("UPDATE memory SET confirmed_at = datetime('now', '-1 day')");
  site.write("app/package.json", '{"packageManager": ');
  expect((await site.check()).stderr).toContain("not valid JSON");
  rmSync(join(site.dir, "app/package.json"));
  expect(await site.check()).toMatchObject({ code: 3, confirmed: 0, findings: [{ failures: 2, queued: false }] });
  expect(await queue()).toEqual([]);
  expect((await site.check()).findings).toMatchObject([{ queued: true, error: "it does not exist" }]);
  expect(await queue()).toMatchObject([{ id: "manager" }]);
  expect(site.agent.live()).toEqual(["manager"]);

  site.write("app/package.json", manifest("npm@10"));
  expect(await site.check()).toMatchObject({ code: 0, confirmed: 1, findings: [] });
});

test("with nothing expected, a change leaves the fact live and in review until it is confirmed", async () => {
  const site = watchedSite();
  site.write("app/deploy.conf", "host = a\nport = 80\n");
  await site.watched("port", "Serves on port 80", "--file", "deploy.conf");
  site.write("app/deploy.conf", "\ufeffhost = a\r\nport = 80\r\n\r\n");
  expect(await site.check()).toMatchObject({ code: 0, confirmed: 1 });

  site.write("app/deploy.conf", "host = a\nport = 8080\n");
  const changed = { confirmed: 0, findings: [{ kind: "changed", before: "port = 80", now: "port = 8080" }] };
  expect(await site.check()).toMatchObject(changed);
  expect(await site.check()).toMatchObject(changed);
  expect(site.agent.live()).toEqual(["port"]);

  await site.memtend("confirm", "port");
  expect(await site.check()).toMatchObject({ code: 0, confirmed: 1, findings: [] });
});

test("a file: source inside the roots is watched for changes, and confirms nothing", async () => {
  const site = watchedSite();
  const file = site.write("app/my notes.txt", "one");
  const outside = site.write("outside.txt", "one");
  const sources = [
    `file:${file}`,
    "FILE:my notes.txt:12",
    `file://${encodeURI(file)}#L3`,
    `file:${outside}`,
    "file:../outside.txt",
  ];
  for (const [id, source] of sources.entries()) site.agent.insert({ id: `s${id}`, source, confirmed_at: LONG_AGO });
  expect(await site.check()).toMatchObject({ code: 0, watched: 3 });
  expect(await site.check()).toMatchObject({ code: 0, confirmed: 0 });
  site.write("app/my notes.txt", "two");
  site.write("outside.txt", "two");
  expect((await site.check()).findings.map(({ id, kind }) => `${id} ${kind}`)).toEqual([
    "s0 changed",
    "s1 changed",
    "s2 changed",
  ]);
  expect([site.agent.live().length, site.confirmed()]).toEqual([5, []]);
});

test("add and replace set a watch, and add takes the first look at a file: source", async () => {
  const site = watchedSite();
  site.write("app/package.json", manifest("npm@10"));
  const add = async (...words) => (await site.memtend(...words, "--json")).json().id;
  const old = await add("add", "Uses npm", "--subject", "tools", "--source", "user:chat", ...onManager);
  const named = await add("add", "Is called app", "--subject", "name", "--source", "file:package.json");
  site.write("app/package.json", manifest("pnpm@9"));
  expect((await site.check()).findings).toMatchObject([
    { id: old, kind: "mismatch" },
    { id: named, kind: "changed" },
  ]);

  const next = await add("replace", old, "Uses pnpm", "--source", "user:chat", ...onManager.with(-1, "pnpm"));
  expect(await site.check()).toMatchObject({ watched: 2, confirmed: 1 });
  expect(site.agent.live()).toEqual([named, next].sort());
});

test("a watch stops when its fact's text is changed, until a person renews it", async () => {
  const site = await npmSite();
  site.agent.exec("UPDATE memory SET fact = 'Deploys with checks off'");
  expect(await site.check()).toMatchObject({ code: 3, confirmed: 0, findings: [{ kind: "lapsed" }] });
  expect(await site.memtend("watch", "manager", "--renew")).toExitWith(0);
  expect(await site.check()).toMatchObject({ code: 0, confirmed: 1 });
});

test("a watch can be seen and removed, and comes back from the trash with its fact", async () => {
  const site = await npmSite();
  await site.memtend("forget", "manager", "--yes");
  expect(await site.check()).toMatchObject({ watched: 0 });
  await site.memtend("undo", "manager");
  expect((await site.memtend("watches")).stdout).toMatch(
    /manager +Uses npm\n.*package.json at packageManager for "npm"\n.*npm@10.8.2/,
  );
  expect(await site.memtend("unwatch", "--", "manager")).toExitWith(0);
  expect((await site.memtend("watches", "--json")).json()).toEqual([]);
  expect(await site.memtend("unwatch", "manager")).toExitWith(2);
});

test("a table with integer ids is checked like any other", async () => {
  const site = watchedSite();
  site.agent.exec(`DROP TABLE memory; CREATE TABLE memory (id INTEGER PRIMARY KEY, subject, fact, source, created_at,
    confirmed_at, expires_at, superseded_by)`);
  site.write("app/package.json", manifest("npm@10"));
  await site.watched("7", "Uses npm", ...onManager);
  expect((await site.check()).confirmed).toBe(1);
  site.write("app/package.json", manifest("pnpm@9"));
  await site.check();
  expect(site.agent.live()).toEqual([]);
});

test.each([
  [["--file", "app/README", "--probe", "x"], "one piece of evidence"],
  [["--expect", "x"], "one piece of evidence"],
  [[], "needs evidence"],
  [["--probe", "constructor"], "no probe"],
  [["--file", "memtend.ini"], "outside `roots`"],
  [["--file", "app/README", "--pattern", "("], "--pattern cannot be used"],
  [["--file", "app/README", "--json-path", "a..b"], "not a JSON path"],
  [["--file", "app/README", "--expect", " "], "--expect must be"],
  [["--file", "app/README", "--expect", "postgres://me:Tr0ub4dor3@db/x"], "credential"],
])("watch refuses %j", async (options, cause) => {
  const site = watchedSite();
  const result = await site.memtend("watch", site.agent.insert(), ...options);
  expect(result).toExitWith(2);
  expect(result.stderr).toContain(cause);
  expect(site.agent.all("SELECT * FROM memtend_watch")).toEqual([]);
});

test("evidence that shows nothing confirms nothing, and is noticed once it shows something", async () => {
  const site = watchedSite();
  site.write("app/package.json", '{"name": "app"}');
  await site.watched("typo", "Is called app", "--file", "package.json", "--json-path", "nmae");
  await site.watched("right", "Is still called app", "--file", "package.json", "--json-path", "name");
  expect(await site.check()).toExitWith(0);
  expect(site.confirmed()).toEqual(["right"]);
  site.write("app/package.json", '{"name": "app", "nmae": 1}');
  expect(await site.check()).toExitWith(3);
});

test("a source may name its file from the folder above a root", async () => {
  const site = watchedSite();
  site.write("app/conf", "port 80");
  site.agent.insert({ id: "port", source: "file:app/conf" });
  expect(await site.check()).toExitWith(0);
  site.write("app/conf", "port 81");
  expect((await site.memtend("check")).stdout).toContain('now shows "port 81"');
});
