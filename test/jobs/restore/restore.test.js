import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { describeBackups, restore } from "../../../src/index.js";
import { section } from "../../support/digest.js";
import { adoptedSite, factsIn, idsIn, NEW_FACT, query, startWriter } from "../../support/recovery.js";

/** A backup of: tea; office; and berlin, replaced by lisbon. */
async function backedUp(options) {
  const before = (agent) => {
    agent.insert({ id: "tea", fact: "Prefers tea" });
    agent.insert({ id: "office", fact: "The office is in Pune" });
    agent.insert({ id: "lisbon", fact: "Works from Lisbon" });
    agent.insert({ id: "berlin", fact: "Works from Berlin", superseded_by: "lisbon" });
  };
  const site = await adoptedSite({ before, ...options });
  return { ...site, backedUpFacts: factsIn(site.path), ...(await site.backUp()) };
}

function carryOn({ agent }) {
  agent.exec(
    "DELETE FROM memory WHERE id = 'tea'; UPDATE memory SET fact = 'The office is in Goa' WHERE id = 'office'",
  );
  agent.insert({ id: "porto", fact: "Works from Porto" });
  agent.exec("UPDATE memory SET superseded_by = 'porto' WHERE id = 'lisbon'");
}

test("it shows its plan, and changes nothing in a dry run or without consent", async () => {
  const site = await backedUp();
  carryOn(site);
  const [now, backups] = [factsIn(site.path), readdirSync(site.backups)];
  const { stdout } = await site.memtend("restore", "--dry-run");
  expect(stdout).toContain("Coming back: 1 fact\n  tea  Prefers tea");
  expect(stdout).toContain("going to the trash: 1 fact\n  porto  Works from Porto");
  expect(stdout).toMatch(/earlier text, date or successor: 2 facts.*writes will wait for about/s);
  const unasked = await site.memtend("restore");
  expect(unasked).toExitWith(2);
  expect(unasked.stderr).toContain("--yes");
  expect([factsIn(site.path), readdirSync(site.backups)]).toEqual([now, backups]);
});

test("deleted rows come back, facts written since wait in the trash, and the present is saved", async () => {
  const site = await backedUp();
  carryOn(site);
  const now = factsIn(site.path);
  const result = await site.memtend("restore", "--yes", "--json");
  expect(result).toExitWith(0);
  expect(factsIn(site.path)).toEqual(site.backedUpFacts);
  expect(site.agent.trash()).toEqual(["office", "porto"]);
  const [{ saved }] = result.json();
  expect(basename(saved)).toMatch(/-restore$/);
  expect(factsIn(join(saved, "agent.db"))).toEqual(now);

  expect(await site.memtend("undo", "porto")).toExitWith(0);
  expect(site.agent.live()).toEqual(["office", "porto", "tea"]);
  expect(await restore(site.loaded(), { dryRun: true })).toMatchObject([{ backup: site.name }]);
  await restore(site.loaded(), { backup: basename(saved) });
  expect(factsIn(site.path)).toEqual(now);
});

test("undo keeps a text that was edited since", async () => {
  const site = await backedUp();
  site.agent.exec("ALTER TABLE memory ADD COLUMN vector");
  await site.backUp();
  site.agent.exec("UPDATE memory SET fact = 'The office is in Goa', vector = 7 WHERE id = 'office'");
  await restore(site.loaded());
  expect(await site.memtend("undo", "office")).toExitWith(0);
  expect(site.agent.all("SELECT fact, vector FROM memory WHERE id = 'office'")).toEqual([
    { fact: "The office is in Goa", vector: 7 },
  ]);
  expect(site.agent.trash()).toEqual([]);
});

test("a backup is named by its name, its date or its folder", async () => {
  const site = await backedUp();
  const later = await site.backUp();
  const chosen = async (backup) => (await restore(site.loaded(), { backup, dryRun: true }))[0].backup;
  for (const word of [site.name, `${site.name}/`, site.folder]) expect(await chosen(word)).toBe(site.name);
  const date = later.name.slice(0, 10);
  for (const word of [date, date.replaceAll("-0", "-").replaceAll("-", "/"), site.backups]) {
    expect(await chosen(word)).toBe(later.name);
  }
  for (const word of ["2001-01-01", "yesterday", "01/02/2030", ""])
    await expect(chosen(word)).rejects.toThrow("no backup");
});

test("forgotten facts stay out, with what they replaced, unless --exact", async () => {
  const site = await backedUp();
  await site.memtend("forget", "lisbon", "--yes");
  expect(await restore(site.loaded())).toMatchObject([{ kept_out: { forgotten: 2 } }]);
  expect(site.agent.ids()).toEqual(["office", "tea"]);
  await restore(site.loaded(), { exact: true });
  expect([factsIn(site.path), site.agent.trash()]).toEqual([site.backedUpFacts, []]);
  site.agent.exec("DELETE FROM memory");
  await restore(site.loaded());
  expect(factsIn(site.path)).toEqual(site.backedUpFacts);
});

test("a restore releases no held fact", async () => {
  const site = await backedUp();
  site.agent.insert({ id: "planted", source: "web:example.org" });
  site.agent.insert({ id: "secret", fact: "the db password is Tr0ub4dor&3" });
  await site.backUp();
  site.agent.exec("DELETE FROM memory");
  await restore(site.loaded());
  expect([site.agent.ids().length, site.agent.live()]).toEqual([6, ["lisbon", "office", "tea"]]);
});

test("the backup from before adoption restores as an adopted store", async () => {
  const site = await backedUp();
  carryOn(site);
  await restore(site.loaded(), { backup: readdirSync(site.backups).find((name) => name.endsWith("-adoption")) });
  site.agent.insert({ source: "web:example.org" });
  expect(site.agent.live()).toEqual(["lisbon", "office", "tea"]);
});

test("a connected agent sees the old contents or the new, and loses no write", async () => {
  const before = (agent) => {
    for (let n = 0; n < 3000; n++) agent.insert({ subject: "old" });
  };
  const site = await adoptedSite({ before });
  await site.backUp();
  site.agent.exec("UPDATE memory SET subject = 'new'");
  const writer = await startWriter(site.path, {
    write: NEW_FACT,
    read: "SELECT count(*) FROM memory WHERE subject = 'old'",
  });
  expect(await site.memtend("restore", "--yes")).toExitWith(0);
  const { written, seen } = await writer.stop();
  expect(seen).toEqual([0, 3000]);
  expect([...site.agent.ids(), ...site.agent.trash()].filter((id) => id.startsWith("w"))).toHaveLength(written);
});

test("a store that stays locked is refused, and never passed over silently", async () => {
  const site = await backedUp({ ini: "[prune]\nlock_timeout = 100ms" });
  carryOn(site);
  site.agent.exec("BEGIN IMMEDIATE");
  expect(await site.memtend("restore", "--yes")).toExitWith(75);
  site.agent.exec("COMMIT");
  expect(site.agent.ids()).toContain("porto");
});

test("the next digest reports the restore, and misses nothing before or after it", async () => {
  const site = await backedUp();
  await site.start("digest");
  carryOn(site);
  await restore(site.loaded());
  site.agent.insert({ fact: "Written after the restore" });
  const mail = { text: (await site.memtend("digest", "--dry-run")).stdout };
  expect(mail.text).toContain(`was restored from the backup ${site.name}`);
  expect(mail.text).toContain("Works from Porto");
  expect(section(mail, "New")).toContain("Written after the restore");
});

test("recall follows a restore", async () => {
  const site = await backedUp();
  carryOn(site);
  expect((await site.memtend("recall", "office")).stdout).toContain("Goa");
  await restore(site.loaded());
  expect((await site.memtend("recall", "Pune")).stdout).toContain("The office is in Pune");
});

describe("the user's own schema", () => {
  const OWN = `ALTER TABLE memory ADD COLUMN vector BLOB; UPDATE memory SET vector = randomblob(8);
    CREATE TABLE tag (n INTEGER PRIMARY KEY AUTOINCREMENT, fact TEXT REFERENCES memory ON DELETE CASCADE);
    CREATE TABLE audit (id); CREATE TABLE kv (k PRIMARY KEY, v) WITHOUT ROWID;
    CREATE VIRTUAL TABLE search USING fts5(fact, content = memory); INSERT INTO search (search) VALUES ('rebuild');
    CREATE TRIGGER mine AFTER INSERT ON memory BEGIN
      INSERT INTO audit VALUES (NEW.id); INSERT INTO search (rowid, fact) VALUES (NEW.rowid, NEW.fact); END;
    INSERT INTO tag (fact) VALUES ('tea'); INSERT INTO kv VALUES ('a', 1); PRAGMA user_version = 3`;
  const changes = [
    "INSERT OR IGNORE INTO memory (id, subject, fact, source) VALUES ('new', 's', 'Likes chess', 'user:a')",
    "DELETE FROM memory WHERE id = 'tea'",
    "DELETE FROM memory",
    "UPDATE memory SET vector = NULL",
    "UPDATE memory SET id = 'chai' WHERE id = 'tea'",
    "INSERT INTO tag (fact) VALUES ('office')",
    "UPDATE kv SET v = 2",
    "DROP TABLE kv",
    "DROP TABLE search; DROP TRIGGER IF EXISTS mine",
    "CREATE TABLE later (x); CREATE INDEX later_subject ON memory (subject); PRAGMA user_version = 4",
    "ALTER TABLE memory ADD COLUMN weight",
    "DROP TRIGGER memtend_deleted",
    "DROP TABLE memtend_log",
    "DROP TABLE memory",
    "VACUUM",
  ];
  const contents = (path) =>
    ["memory", "tag", "audit", "kv", "pragma_user_version", "search('tea OR chess')"]
      .map((from) => query(path, `SELECT * FROM ${from} ORDER BY 1`))
      .concat(query(path, "SELECT name, sql FROM sqlite_schema ORDER BY name"));

  test("comes back as it was, whatever the agent has done since", async () => {
    const property = fc.asyncProperty(fc.shuffledSubarray(changes, { minLength: 1, maxLength: 4 }), async (steps) => {
      const site = await backedUp();
      site.agent.exec(OWN);
      await site.backUp();
      const wanted = contents(site.path);
      for (const step of steps) {
        try {
          site.agent.exec(step);
        } catch (error) {
          expect(error.message).toMatch(/no such table/);
        }
      }
      await restore(site.loaded());
      expect(contents(site.path)).toEqual(wanted);
      expect(site.agent.column("PRAGMA integrity_check")).toEqual(["ok"]);
    });
    await fc.assert(property, { seed: 1, numRuns: 20, examples: changes.map((step) => [[step]]), endOnFailure: true });
  });
});

describe("--to", () => {
  test("restores elsewhere, leaves the store alone, and overwrites nothing", async () => {
    const site = await backedUp();
    carryOn(site);
    const now = factsIn(site.path);
    expect(await site.memtend("restore", "--to", "else where")).toExitWith(0);
    expect(readdirSync(join(site.dir, "else where"))).toEqual(["agent.db"]);
    expect([factsIn(join(site.dir, "else where/agent.db")), factsIn(site.path)]).toEqual([site.backedUpFacts, now]);
    expect(await site.memtend("restore", "--to", "else where")).toExitWith(2);
  });

  test("gives the files of a read-only store of another kind", async () => {
    const site = await backedUp();
    site.write("notes/MEMORY.md", "- Prefers tea\n");
    site.configure("[store.notes]\nkind = notes\npath = notes");
    await site.backUp();
    await expect(restore(site.loaded(), { store: "notes" })).rejects.toThrow("read-only");
    await restore(site.loaded(), { all: true, to: join(site.dir, "out") });
    const file = readdirSync(join(site.dir, "out"), { recursive: true }).find((name) => name.endsWith("MEMORY.md"));
    expect(readFileSync(join(site.dir, "out", file), "utf8")).toBe("- Prefers tea\n");
  });
});

describe("--fact", () => {
  test("brings back one chain, from the newest backup that has it", async () => {
    const site = await backedUp();
    site.agent.exec("DELETE FROM memory WHERE id IN ('berlin', 'lisbon')");
    await site.backUp();
    site.agent.exec("DELETE FROM memory WHERE id = 'tea'");
    site.agent.insert({ id: "since" });
    expect(await site.memtend("restore", "--fact", "berlin", "--yes")).toExitWith(0);
    expect(site.agent.ids()).toEqual(["berlin", "lisbon", "office", "since"]);
    expect(site.agent.live()).toEqual(["lisbon", "office", "since"]);
  });

  test("says why a fact can't come back", async () => {
    const site = await backedUp();
    await site.memtend("forget", "tea", "--yes");
    await expect(restore(site.loaded(), { fact: "tea" })).rejects.toThrow("removed by `forget`");
    await expect(restore(site.loaded(), { fact: "nothing" })).rejects.toThrow("no backup has a fact");
    await restore(site.loaded(), { fact: "tea", exact: true });
    expect(site.agent.live()).toContain("tea");
  });
});

test("with several stores it needs --store or --all", async () => {
  const site = await backedUp();
  const notes = site.write("notes/MEMORY.md", "- Prefers tea\n- Walks to work\n");
  site.configure("[store.notes]\nkind = notes\npath = notes\nwrite = true");
  await site.backUp();
  carryOn(site);
  site.write("notes/MEMORY.md", "- Prefers tea\n");
  expect(await site.memtend("restore", "--yes")).toExitWith(2);
  expect(await site.memtend("restore", "--store", "notes", "--yes")).toExitWith(0);
  expect(readFileSync(notes, "utf8")).toBe("- Prefers tea\n- Walks to work\n");
  expect(idsIn(site.path)).toContain("porto");
  expect(await site.memtend("restore", "--all", "--yes")).toExitWith(0);
  expect(factsIn(site.path)).toEqual(site.backedUpFacts);
});

test("a backup can be named by one of its files", async () => {
  const site = await adoptedSite();
  await site.backUp();
  const [{ name, folder }] = describeBackups(site.loaded());
  const plans = await restore(site.loaded(), { backup: join(folder, "agent.db"), dryRun: true });
  expect(plans).toMatchObject([{ backup: name }]);
});
