import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { idsOf, memorySite } from "../support/memory.js";
import { createSite, inDays, shared } from "../support/site.js";

const from = ["--subject", "notes", "--source", "user:chat"];

test("an expiry comes from the fact, else from its subject's rule, else there is none", async () => {
  const { memory, add } = await memorySite({ ini: "[ttl]\ntravel = 7d" });
  const expiryOf = async (fields) => (await memory.get(await add(undefined, fields))).expires_at;
  const daysLeft = async (fields) => Math.round((Date.parse(`${await expiryOf(fields)}Z`) - Date.now()) / 86_400_000);
  expect(await daysLeft({ fact: "a", ttl: "2 weeks" })).toBe(14);
  expect(await daysLeft({ fact: "b", subject: "Travel" })).toBe(7);
  expect(await daysLeft({ fact: "c", subject: "travel", ttl: "1d" })).toBe(1);
  expect(await expiryOf({ fact: "d", subject: "travel", never: true })).toBeNull();
  expect(await expiryOf({ fact: "e", expires: "2099-01-31" })).toBe("2099-01-31 23:59:59");
  expect(await expiryOf({ fact: "f", expires: "2099-01-31T09:00+05:30" })).toBe("2099-01-31 03:30:00");
  expect(await expiryOf({ fact: "g", expires: new Date("2099-01-31T09:00Z") })).toBe("2099-01-31 09:00:00");
  expect(await expiryOf({ fact: "On call this week" })).toBeNull();
});

test.each([
  [{ source: undefined }, "source is missing"],
  [{ subject: " " }, "subject is empty"],
  [{ fact: 7 }, "is not text"],
  [{ fact: "é".repeat(32 * 1024 + 1) }, "over 64 KB"],
  [{ ttl: "7" }, "not a length of time"],
  [{ expires: "01/02/2099" }, "not a date"],
  [{ expires: "2099-02-31" }, "not a date"],
  [{ expires: new Date(Number.NaN) }, "not a date"],
  [{ ttl: "7d", never: true }, "only one expiry"],
  [{ columns: { nowhere: 1 } }, "no extra column"],
  [{ id: "first" }, "already"],
])("bad input %# is refused with its cause, and stores nothing", async (fields, cause) => {
  const { add, agent } = await memorySite();
  await add("first");
  await expect(add("second", fields)).rejects.toThrow(cause);
  expect(agent.ids()).toEqual(["first"]);
});

test("a fact saved again is one row, no fresher than it was", async () => {
  const { memory, agent, rows } = await memorySite();
  agent.insert({ id: "old", subject: "editor", fact: "Uses Helix", confirmed_at: inDays(-200) });
  const before = rows();
  for (let round = 0; round < 500; round++) {
    const fact = ["Uses Helix", " uses  helix."][round % 2];
    expect(await memory.add({ subject: "Editor", fact, source: "agent:x" })).toMatchObject({
      id: "old",
      duplicate: true,
    });
  }
  expect(rows()).toEqual(before);
});

test("processes that add the same fact at once leave one row", async () => {
  const { memtend, agent } = createSite();
  await memtend("init");
  for (const result of await Promise.all([1, 2, 3, 4].map(() => memtend("add", "Uses Helix", ...from)))) {
    expect(result).toExitWith(0);
  }
  expect(agent.ids()).toHaveLength(1);
});

test("add shows the subject's live facts and hints at an expiry, and replace then makes no copy", async () => {
  const { memtend, agent } = createSite();
  agent.insert({ id: "home", fact: "Works from Berlin" });
  agent.insert({ id: "gone", fact: "Works from Paris", expires_at: inDays(-1) });
  const added = await memtend("add", "In Lisbon until Friday", "--id", "away", ...from);
  expect(added.stdout).toMatch(/Also live.*\n {2}home .*Berlin/);
  expect(added.stdout).not.toContain("Paris");
  expect(added.stderr).toMatch(/sounds temporary.*expire --ttl 7d away/);
  expect(added.stderr).not.toMatch(/Berlin|Lisbon/);
  expect(await memtend("replace", "home", "In Lisbon until Friday", "--source", "user:chat")).toExitWith(0);
  expect([agent.ids(), agent.live()]).toEqual([["away", "gone", "home"], ["away"]]);
});

test("the command keeps words as typed, reads stdin however it was saved, and can be a dry run", async () => {
  const { memtend, agent } = createSite();
  const printed = (await memtend("add", "-5 °C outside", "--id", "007", "--json", ...from)).json();
  expect(printed).toEqual({
    ...agent.all("SELECT * FROM memory")[0],
    id: "007",
    fact: "-5 °C outside",
    store: "agent",
  });
  await memtend("add", "-", "--id", "piped", ...from, { input: "\ufeffTwo\r\nlines\r\n" });
  expect(await memtend("add", "Not kept", "--dry-run", ...from)).toExitWith(0);
  for (const [input, cause] of [
    ["x".repeat(1_000_000), "over 64 KB"],
    [Buffer.from([0x63, 0xe9]), "not UTF-8"],
    ["\n", "empty"],
  ]) {
    expect(await memtend("add", "-", ...from, { input })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
  }
  expect((await memtend("add", "Twice", "--subject", "a", ...from)).stderr).toContain(
    "--subject was given more than once",
  );
  expect(agent.column("SELECT fact FROM memory ORDER BY id")).toEqual(["-5 °C outside", "Two\nlines"]);
});

test("a replacement keeps the subject and the user's own columns, but not what described the old text", async () => {
  const { agent, add, replace, rows } = await memorySite();
  agent.exec("ALTER TABLE memory ADD user_id TEXT; ALTER TABLE memory ADD embedding BLOB");
  await add("a", { subject: "editor", ttl: "7d", columns: { user_id: 42, embedding: new Uint8Array([1]) } });
  await replace("a", "b");
  expect(rows()[1]).toMatchObject({ subject: "editor", user_id: "42", embedding: null, expires_at: null });
  await expect(replace("a", "c")).rejects.toThrow('replaced by "b"');
});

test("a replace that fails halfway leaves nothing", async () => {
  const { agent, add, replace } = await memorySite();
  await add("a");
  agent.exec("CREATE TRIGGER keep BEFORE UPDATE OF superseded_by ON memory BEGIN SELECT RAISE(ABORT, 'kept'); END");
  await expect(replace("a", "b")).rejects.toThrow("kept");
  expect(agent.ids()).toEqual(["a"]);
});

test("a fact can go back to an earlier wording, or change only its letter case", async () => {
  const { chain, replace, links } = await memorySite();
  await chain("a", "b");
  await replace("b", "c", { fact: "Fact a" });
  await replace("c", "d", { fact: "FACT A" });
  expect(await replace("d", "e", { fact: "FACT A" })).toBe("d");
  expect(links()).toEqual({ a: "b", b: "c", c: "d", d: null });
});

test("in a table that numbers its facts, no id in the trash is given out again", async () => {
  const schema = `CREATE TABLE memory (id INTEGER PRIMARY KEY, subject, fact, source, created_at, confirmed_at,
    expires_at, superseded_by INTEGER)`;
  const { memory, add, replace, links } = await memorySite({ schema });
  expect(await replace(await add(undefined, { fact: "One" }), undefined, { fact: "Two" })).toBe("2");
  await memory.revert("2");
  expect(await add(undefined, { fact: "Three" })).toBe("3");
  await memory.undo("2");
  expect(links()).toEqual({ 1: 2, 2: null, 3: null });
});

test("confirm and expire change all that they name, or none", async () => {
  const { memory, agent, rows } = await memorySite();
  agent.insert({ id: "old", confirmed_at: inDays(-200) });
  agent.insert({ id: "ended", expires_at: inDays(-1) });
  const before = rows();
  await expect(memory.confirm(["old", "ended"])).rejects.toThrow("it has expired");
  await expect(memory.expire(["old", "typo"], { ttl: "1d" })).rejects.toThrow('no fact "typo"');
  await expect(memory.expire("old", {})).rejects.toThrow("no expiry");
  expect(rows()).toEqual(before);
  await memory.expire("ended", { never: true });
  expect(idsOf(await memory.confirm({ subject: "notes" })).sort()).toEqual(["ended", "old"]);
  expect((await memory.get("old")).confirmed_at > inDays(-1)).toBe(true);
});

const everyday = shared("data/everyday-facts.txt");

test.skipIf(!everyday)("no everyday fact is refused", async () => {
  const { memory } = await memorySite();
  for (const fact of readFileSync(everyday, "utf8").trim().split("\n")) {
    expect((await memory.add({ subject: "everyday", fact, source: "user:chat" })).state).toBe("live");
  }
});

test("the same words from another owner are another fact, and never join the first one's chain", async () => {
  const { agent, memory, add, replace, links } = await memorySite();
  agent.exec("ALTER TABLE memory ADD user_id TEXT; ALTER TABLE memory ADD embedding");
  const says = (id, fact, user_id) => add(id, { fact, columns: { user_id, embedding: id } });
  expect([await says("a", "Uses Zed", 1), await says("b", "Uses Zed", 2), await says("c", "Uses Zed", 1)]).toEqual([
    "a",
    "b",
    "a",
  ]);
  await says("d", "Uses vi", 3);
  await replace("d", "e", { fact: "Uses Zed" });
  expect(links()).toEqual({ a: null, b: null, d: "e", e: null });
  expect((await memory.get("e")).columns.user_id).toBe("3");
});

test("a fact said again gains a trusted writer's expiry, and keeps one that it has", async () => {
  const { memory, add } = await memorySite();
  const again = async (fields) => (await memory.get(await add("a", fields))).expires_at;
  expect(await again()).toBeNull();
  expect(await again({ ttl: "1s", source: "web:x" })).toBeNull();
  expect(await again({ expires: "2098-01-31" })).toBe("2098-01-31 23:59:59");
  expect(await again({ expires: "2099-01-31" })).toBe("2098-01-31 23:59:59");
});

test("a misspelt key, or an m that may mean months, is refused and changes nothing", async () => {
  const { memory, add, rows } = await memorySite();
  const fact = await memory.get(await add("a"));
  const before = rows();
  for (const [call, cause] of [
    [() => add("b", { expires_at: "2099-01-31" }), 'no key "expires_at"'],
    [() => memory.replace("a", { fact: "x", source: "user:chat", tll: "7d" }), 'no key "tll"'],
    [() => memory.forget({ subjct: "other", state: "live" }), 'no key "subjct"'],
    [() => memory.forget("a", { dry_run: true }), 'no key "dry_run"'],
    [() => memory.forget(fact), 'no key "id"'],
    [() => memory.list({ user_id: 7 }), 'no key "user_id"'],
    [() => add("b", { ttl: "6m" }), "6m"],
    [() => memory.forget({ before: "6m" }), "6m"],
  ]) {
    await expect(call()).rejects.toMatchObject({ exitCode: 2, message: expect.stringContaining(cause) });
  }
  expect(rows()).toEqual(before);
  expect((await createSite({ ini: "[prune]\nhistory = 6m" }).memtend("prune")).stderr).toContain("6mo");
});

test("replace takes --id for the successor, and a fact without quotes is refused without being repeated", async () => {
  const { memtend, add, links } = await memorySite();
  await add("a");
  expect(await memtend("replace", "a", "Uses Zed", "--id", "b", ...from)).toExitWith(0);
  expect(links()).toEqual({ a: "b", b: null });
  const { stderr } = await memtend("add", "password", "is", "Tr0ub4dor", ...from);
  expect(stderr).toContain("Put it in quotes. See: memtend add --help");
  expect(stderr).not.toContain("Tr0ub4dor");
});
