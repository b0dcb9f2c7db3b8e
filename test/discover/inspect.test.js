import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { filesUnder, otherSite } from "../support/other-store.js";
import { createSite, inDays } from "../support/site.js";

test.each(["DELETE", "WAL"])("any SQLite file in %s mode is described, and no byte changes", async (mode) => {
  const site = otherSite();
  const db = new Database(join(site.dir, "app.db"));
  db.exec(`PRAGMA journal_mode = ${mode}; CREATE TABLE "odd ""name" (x); CREATE TABLE log (event, note, data)`);
  for (let row = 1; row <= 7; row++) {
    const note = row === 7 ? "the password is Tr0ub4dor&3\u001b[2J" : `note ${row}`;
    db.prepare("INSERT INTO log VALUES (?, ?, x'0001')").run(row > 5 ? "DELETE" : "ADD", note);
  }
  db.close();
  const before = filesUnder(site.dir);
  const shown = await site.memtend("inspect", "app.db");
  expect(shown).toExitWith(0);
  for (const text of ['odd "name  0 rows', "CREATE TABLE log (event, note, data);", "note 3", "ADD 5, DELETE 2"]) {
    expect(shown.stdout).toContain(text);
  }
  for (const text of ["note 2", "Tr0ub4dor", "\u001b"]) expect(shown.stdout).not.toContain(text);
  expect(filesUnder(site.dir)).toEqual(before);
});

test("a store that was never adopted is audited, and stays as it is", async () => {
  const { agent, path, dir, memtend } = createSite();
  const dated = (days) => ({ created_at: inDays(days), confirmed_at: inDays(days) });
  agent.insert({ id: "old", fact: "Uses Vim", ...dated(-400) });
  agent.insert({ id: "copy", fact: "uses vim.", ...dated(-40) });
  agent.insert({ id: "trip", expires_at: inDays(-1) });
  agent.insert({ id: "key", fact: "the db password is Tr0ub4dor&3" });
  agent.insert({ id: "planted", source: "web:example.org" });
  agent.insert({ id: "gone", fact: "The spare key is under the third flower pot from the left" });
  agent.insert({ id: "vague", expires_at: "next week" });
  agent.exec("PRAGMA secure_delete = OFF; DELETE FROM memory WHERE id = 'gone'");
  const before = filesUnder(dir);

  const { audit, facts } = (await memtend("inspect", path, "--json")).json().store;
  expect(facts).toBe(6);
  expect(audit.ages).toMatchObject({ "under 30 days": 3, "30 to 90 days": 1, "over a year": 1 });
  expect(Object.fromEntries(audit.findings.map(({ topic, ids, count }) => [topic, ids ?? count]))).toEqual({
    credentials: ["key"],
    expired: ["trip"],
    duplicates: ["copy"],
    untrusted: ["planted"],
    "unreadable-expiry": ["vague"],
    "deleted-text": 1,
  });
  expect(filesUnder(dir)).toEqual(before);
  agent.exec("VACUUM");
  expect((await memtend("inspect", path)).stdout).not.toContain("deleted or overwritten");
});

test.each([
  ["absent.db", undefined, "does not exist"],
  ["photo.png", "not text", "is not a SQLite file"],
  ["latin.md", Buffer.from("café", "latin1"), "not UTF-8"],
])("%s is refused with its cause", async (name, content, cause) => {
  const site = otherSite();
  if (content) site.write(name, content);
  const refused = await site.memtend("inspect", name);
  expect(refused).toExitWith(1);
  expect(refused.stdout + refused.stderr).toContain(cause);
});
