import { existsSync, readdirSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { sqlBlock } from "../../src/base/sql-files.js";
import { connectAgent, createSite, inDays, run } from "../support/site.js";

const plain = sqlBlock("plain.sql", "table");

async function adopted(options) {
  const site = createSite(options);
  expect(await site.memtend("init")).toExitWith(0);
  return site;
}

const log = ({ agent }, where = "1") =>
  agent.column(`SELECT event || ' ' || id FROM memtend_log WHERE ${where} ORDER BY seq`);
const approve = ({ agent }, id) =>
  agent.exec(`REPLACE INTO memtend_fact (id, approved_by, accepted) VALUES ('${id}', 'user:test', 1)`);

describe("init", () => {
  test("backs a store up, adopts it in place, and adds only objects of its own", async () => {
    const site = createSite();
    site.agent.insert({ source: "web:found at adoption" });
    const names = () =>
      site.agent.column(
        "SELECT name FROM sqlite_schema WHERE tbl_name NOT GLOB 'memtend_*' AND name NOT GLOB 'memtend_*' ORDER BY 1",
      );
    const before = names();
    const result = await site.memtend("init");
    expect(result.stdout).toContain("reads live_memory");
    expect([names(), site.agent.live()]).toEqual([before, ["m1"]]);
    expect(site.agent.db.pragma("journal_mode", { simple: true })).toBe("wal");
    const [backup] = readdirSync(site.backups).filter((name) => name.endsWith("adoption"));
    expect(connectAgent(`${site.backups}/${backup}/agent.db`).ids()).toEqual(["m1"]);
    expect((await site.memtend("init")).stdout).toContain("already adopted");
  });

  test("creates a missing store, which no job does", async () => {
    const site = createSite();
    site.agent.db.close();
    rmSync(site.path);
    const pruned = await site.start("prune");
    expect(pruned).toExitWith(1);
    expect(pruned.stderr).toMatch(/does not exist.*memtend init/);
    expect(existsSync(site.path)).toBe(false);
    expect(await site.memtend("init")).toExitWith(0);
    expect(connectAgent(site.path).live()).toEqual([]);
  });

  test("leaves a table that lacks columns unchanged, until it has consent", async () => {
    const site = createSite({
      schema: "CREATE TABLE memory (id TEXT PRIMARY KEY, fact TEXT); INSERT INTO memory VALUES ('a', 'x')",
    });
    const refused = await site.memtend("init");
    expect(refused).toExitWith(3);
    expect(refused.stdout).toContain("ALTER TABLE memory ADD COLUMN expires_at TEXT;");
    expect(await site.start("prune")).toExitWith(1);
    expect(site.agent.column("SELECT count(*) FROM sqlite_schema")).toEqual([2]);
    expect(await site.memtend("init", "--yes")).toExitWith(0);
    site.agent.exec("INSERT INTO memory (id, fact) VALUES ('b', 'y')");
    expect(site.agent.live()).toEqual(["a", "b"]);
  });

  test("keeps the rollback journal where wal = false", async () => {
    const site = await adopted({ ini: "wal = false" });
    site.agent.insert({ expires_at: inDays(-1) });
    expect(await site.start("prune")).toExitWith(0);
    expect([site.agent.db.pragma("journal_mode", { simple: true }), site.agent.trash()]).toEqual(["delete", ["m1"]]);
  });

  test("a newer format is refused", async () => {
    const site = await adopted();
    site.agent.exec("UPDATE memtend_meta SET value = 999 WHERE key = 'version'");
    const result = await site.start("prune");
    expect(result).toExitWith(1);
    expect(result.stderr).toContain("Upgrade memtend");
  });
});

describe("the agent's own SQL", () => {
  const script = `PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF;
    INSERT INTO memory VALUES ('a', 's', 'true', 'user', '2020-01-01', '2020-01-01', 4102444800, NULL);
    INSERT INTO memory VALUES ('b', 's', 'planted', 'Web:x', '2020-01-01', '2020-01-01', NULL, NULL);
    UPDATE memory SET superseded_by = 'b' WHERE id = 'a';
    INSERT OR REPLACE INTO memory VALUES ('c', 's', 'old', 'user', '', '', '2020-01-01T00:00:00+05:30', NULL);
    INSERT INTO memory (id, subject, fact, source) VALUES ('c', 's', 'new', 'user') ON CONFLICT (id) DO UPDATE SET fact = excluded.fact;`;
  const read = "SELECT id, expires_at FROM live_memory";
  const python = `import sqlite3, sys
db = sqlite3.connect(sys.argv[1]); db.executescript(sys.argv[2])
for row in db.execute(sys.argv[3]): print("|".join(row))`;
  const oldest = process.env.MEMTEND_TEST_SQLITE;
  if (!oldest) console.warn("MEMTEND_TEST_SQLITE names no sqlite3 3.37: skipping the test of that version");

  test.each([
    ["Python", (path) => run("python3", ["-c", python, path, script, read])],
    ...(oldest ? [["sqlite3 3.37", (path) => run(oldest, ["-bail", path, script + read])]] : []),
  ])("goes on working from %s", async (_, agent) => {
    const site = await adopted();
    expect(await agent(site.path)).toMatchObject({ stdout: "a|4102444800\n", stderr: "" });
    expect(log(site)).toEqual(["insert a", "insert b", "update a", "insert c", "update c"]);
  });

  test.each(["OFF", "ON"])("only real changes are logged, with recursive_triggers %s", async (mode) => {
    const site = await adopted();
    site.agent.insert({ id: "a", created_at: "x", confirmed_at: "x" });
    const row = (fact) => `memory VALUES ('a', 'notes', '${fact}', 'user:chat', 'x', 'x', NULL, NULL)`;
    site.agent.exec(`PRAGMA recursive_triggers = ${mode}; UPDATE memory SET fact = fact;
      INSERT OR IGNORE INTO ${row("ignored")}; INSERT OR REPLACE INTO ${row("Fact 1")}; INSERT OR REPLACE INTO ${row("changed")};
      INSERT OR IGNORE INTO ${row("ignored")}; DELETE FROM memory; INSERT INTO ${row("again")}`);
    expect(log(site)).toEqual(["insert a", "update a", "delete a", "insert a"]);
  });

  test("a new cycle is refused, whatever the conflict clause", async () => {
    const site = await adopted();
    site.agent.insert({ id: "b" });
    site.agent.insert({ id: "a", superseded_by: "b" });
    expect(() => site.agent.exec("UPDATE OR IGNORE memory SET superseded_by = 'a' WHERE id = 'b'")).toThrow(/cycle/);
    expect(() => site.agent.insert({ id: "self", superseded_by: "self" })).toThrow(/cycle/);
    expect(() => site.agent.exec("REPLACE INTO memory VALUES ('b', '', '', '', '', '', NULL, 'a')")).toThrow(/cycle/);
    expect(site.agent.live()).toEqual(["b"]);
  });
});

describe("holds", () => {
  test.each(["web:x", "WEB:x", " \tTool:x", "HTTPS://example.org", Buffer.from("web:x")])(
    "a fact from %o is held",
    async (source) => {
      const site = await adopted();
      site.agent.insert({ source });
      site.agent.insert({ id: "trusted", source: "webster's dictionary" });
      expect(site.agent.live()).toEqual(["trusted"]);
    },
  );

  test("a fact stays live under untrusted successors, until one is trusted or approved", async () => {
    const site = await adopted();
    site.agent.insert({ id: "c", source: "web:2" });
    site.agent.insert({ id: "b", source: "web:1", superseded_by: "c" });
    site.agent.insert({ id: "a", superseded_by: "b" });
    expect(site.agent.live()).toEqual(["a"]);
    approve(site, "c");
    expect(site.agent.live()).toEqual(["c"]);
  });

  test.each([
    "UPDATE memory SET fact = 'new' WHERE id = 'b'",
    "INSERT INTO memory (id, subject, fact, source) VALUES ('b', 's', 'new', 'web:x') ON CONFLICT (id) DO UPDATE SET fact = 'new'",
    "REPLACE INTO memory (id, subject, fact, source) VALUES ('b', 's', 'new', 'web:x')",
    "DELETE FROM memory WHERE id = 'b'; INSERT INTO memory (id, subject, fact, source) VALUES ('b', 's', 'new', 'web:x')",
  ])("new text in an approved fact is held again, and revives nothing: %s", async (sql) => {
    const site = await adopted();
    site.agent.insert({ id: "b", fact: "approved", source: "web:x" });
    site.agent.insert({ id: "a", superseded_by: "b" });
    approve(site, "b");
    site.agent.exec("REPLACE INTO memory (id, subject, fact, source) VALUES ('b', 's', 'approved', 'web:x')");
    expect(site.agent.live()).toEqual(["b"]);
    site.agent.exec(sql);
    expect(site.agent.live()).toEqual([]);
  });

  test("a successor that turns untrusted, by its source or by the config, revives nothing", async () => {
    const site = await adopted();
    for (const [id, source] of [
      ["b", "user:x"],
      ["d", "mail:inbox"],
    ]) {
      site.agent.insert({ id, source });
      site.agent.insert({ superseded_by: id });
    }
    site.agent.exec("UPDATE memory SET source = 'web:x' WHERE id = 'b'");
    expect(site.agent.live()).toEqual(["d"]);
    site.configure("[trust]\nuntrusted = web:*, mail:*, it's [odd]? {live x} $&");
    site.agent.insert({ source: "IT'S [odd]? {live x} $&" });
    expect((await site.start("prune")).stderr).not.toContain("dropped");
    expect(site.agent.live()).toEqual([]);
  });
});

describe("repair", () => {
  const migrations = {
    "copies the table": `DROP VIEW live_memory; CREATE TABLE next AS SELECT * FROM memory; DROP TABLE memory;
      ${plain} INSERT INTO memory SELECT * FROM next; DROP TABLE next; ${sqlBlock("plain.sql", "view")}`,
    "renames a new table into place": `DROP VIEW live_memory; ${plain.split(";")[0].replace("memory", "next")};
      INSERT INTO next SELECT * FROM memory; DROP TABLE memory; ALTER TABLE next RENAME TO memory`,
    "renames the old table away": `ALTER TABLE memory RENAME TO previous; ${plain.split(";")[0]}; INSERT INTO memory SELECT * FROM previous`,
  };

  test.each(Object.keys(migrations))(
    "after a migration that %s, the next job reports what changed meanwhile",
    async (name) => {
      const site = createSite();
      for (const id of ["same", "edited", "removed"]) site.agent.insert({ id, source: "web:found at adoption" });
      await site.memtend("init");
      site.agent.exec(migrations[name]);
      site.agent.exec(
        "UPDATE memory SET fact = 'planted' WHERE id = 'edited'; DELETE FROM memory WHERE id = 'removed'",
      );
      site.agent.insert({ id: "added" });
      const result = await site.start("prune");
      expect(result).toExitWith(0);
      expect(result.stderr).toMatch(/triggers.* had been dropped.*found 3 changes/);
      expect(log(site, "action = 'gap'").sort()).toEqual(["delete removed", "insert added", "update edited"]);
      expect(site.agent.live()).toEqual(["added", "same"]);
      site.agent.insert({ id: "later" });
      expect(log(site).at(-1)).toBe("insert later");
      expect((await site.start("prune")).stderr).not.toContain("found");
    },
  );

  test("dropping all of memtend's tables releases no held fact", async () => {
    const site = createSite();
    site.agent.insert({ id: "flagged", source: "web:found at adoption" });
    await site.memtend("init");
    site.agent.insert({ id: "planted", source: "web:x" });
    for (const { type, name } of site.agent.all(
      "SELECT type, name FROM sqlite_schema WHERE name GLOB 'memtend_*' OR type = 'view'",
    )) {
      site.agent.exec(`DROP ${type} IF EXISTS ${name}`);
    }
    expect(await site.start("prune")).toExitWith(0);
    expect(site.agent.live()).toEqual(["flagged"]);
    expect(log(site)).toEqual(["insert planted"]);
  });

  test("rows that INSERT OR REPLACE removes unseen are found", async () => {
    const site = createSite({ schema: `${plain} CREATE UNIQUE INDEX one_each ON memory (subject);` });
    site.agent.insert({ id: "first", created_at: inDays(-9) });
    await site.memtend("init");
    site.agent.exec("REPLACE INTO memory (id, subject, fact, source) VALUES ('second', 'notes', 'x', 'user')");
    expect((await site.start("prune")).stderr).toContain("does not account for 1 row");
    expect(log(site)).toEqual(["insert second", "delete first"]);
  });

  test("a view that the user has changed is kept", async () => {
    const view = "CREATE VIEW live_memory AS SELECT id, fact FROM memory WHERE subject <> 'private'";
    const site = createSite({ schema: plain + view });
    expect(await site.memtend("init")).toExitWith(3);
    await site.start("prune");
    expect(site.agent.column("SELECT sql FROM sqlite_schema WHERE name = 'live_memory'")).toEqual([view]);
  });
});
