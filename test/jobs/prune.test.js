import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { sqlBlock } from "../../src/base/sql-files.js";
import { chooseStore, loadConfig } from "../../src/config/load.js";
import { ExpiryNeeded, undoFacts } from "../../src/facts/undo.js";
import { applyPlan } from "../../src/jobs/prune/apply.js";
import { planPrune } from "../../src/jobs/prune/plan.js";
import { withStore } from "../../src/stores/open.js";
import { createSite, inDays, run } from "../support/site.js";

const plain = sqlBlock("plain.sql", "table");
const act = { actor: "user:test", action: "undo" };

function using(site, work) {
  const config = loadConfig({ config: site.config });
  return withStore(config, chooseStore(config), { doing: "test" }, work);
}

async function prune(site, options) {
  const result = await site.start("prune", [], options);
  expect(result).toExitWith(0);
  return result.stderr;
}

const successors = ({ agent }) =>
  Object.fromEntries(agent.db.prepare("SELECT id, superseded_by FROM memory").raw().all());

describe("expiry", () => {
  test.each(["UTC", "Asia/Kolkata", "America/Los_Angeles"])(
    "the view and prune agree on every spelling, in %s",
    async (TZ) => {
      const site = createSite();
      const at = (hours) => new Date(Date.now() + hours * 3600_000);
      const zoned = (hours, offset, zone) =>
        at(hours + offset)
          .toISOString()
          .slice(0, 19) + zone;
      const spellings = (hours) => [
        Math.floor(at(hours) / 1000),
        `${Number(at(hours))}`,
        at(hours).toISOString(),
        zoned(hours, 5.5, "+05:30"),
        zoned(hours, -8, ".123-08:00"),
        inDays(hours / 24),
      ];
      const stay = [...spellings(1), inDays(0).slice(0, 10), "", 0, "never", "14d", "next week", "01/02/2020", "7"];
      const live = stay.map((expires_at) => site.agent.insert({ expires_at })).sort();
      const gone = [...spellings(-1), inDays(-1).slice(0, 10)]
        .map((expires_at) => site.agent.insert({ expires_at }))
        .sort();
      await site.memtend("init");
      expect(site.agent.live()).toEqual(live);
      expect(await prune(site, { env: { TZ } })).toMatch(
        /^agent: pruned 7 facts \(7 expired, 0 replaced over 180 days ago\), 14 live, in /,
      );
      expect(site.agent.ids()).toEqual(live);
      expect(site.agent.trash()).toEqual(gone);
    },
  );

  test("a dry run names what would go, and changes no byte of a plain store", async () => {
    const site = createSite({ ini: "[prune]\nextra_sql = extra.sql" });
    site.write("extra.sql", "BEGIN; DELETE FROM memory WHERE subject = 'scratch'; COMMIT;");
    site.agent.insert({ fact: "In Lisbon\u001b[2J", expires_at: inDays(-1) });
    site.agent.insert({ subject: "scratch" });
    site.agent.db.close();
    const before = readFileSync(site.path);
    const result = await site.memtend("prune", "--dry-run");
    expect(result.stdout).toBe("agent  m1  expired  notes: In Lisbon\\u{1b}[2J\n");
    expect(result.stderr).toContain("would prune 2 facts (1 expired, 0 replaced over 180 days ago, 1 by extra_sql)");
    expect(readFileSync(site.path).equals(before)).toBe(true);
  });

  test("old trash is deleted, and its text is gone from the file and the WAL", async () => {
    const site = createSite();
    site.agent.insert({ fact: `CANARY ${"long ".repeat(2000)} CANARY`, expires_at: inDays(-1) });
    await prune(site);
    await prune(site, { days: 13 });
    expect(site.agent.trash()).toEqual(["m1"]);
    expect(await prune(site, { days: 15 })).toContain("deleted 1 from the trash");
    expect(await run("grep", ["-ral", "CANARY", `${site.dir}/store`])).toExitWith(1);
  });

  test("a night with the clock a year ahead loses nothing", async () => {
    const site = createSite({ schema: `${plain} ALTER TABLE memory ADD COLUMN vector BLOB;` });
    site.agent.insert({ id: "trip", expires_at: inDays(30), vector: Buffer.from([0, 1, 2]) });
    site.agent.insert({ id: "c", source: "web:page", expires_at: inDays(60) });
    site.agent.insert({ id: "b", superseded_by: "c" });
    site.agent.insert({ id: "a", superseded_by: "b" });
    site.agent.insert({ id: "due", expires_at: inDays(-1) });
    await prune(site);
    const before = site.agent.all("SELECT * FROM memory ORDER BY id");
    await prune(site, { days: 365 });
    await prune(site, { days: 365 });
    expect(site.agent.ids()).toEqual([]);
    expect(await prune(site)).toContain("put back 4 facts");
    expect(site.agent.all("SELECT * FROM memory ORDER BY id")).toEqual(before);
    expect(site.agent.live()).toEqual(["c", "trip"]);
    expect(site.agent.trash()).toEqual(["due"]);
  });
});

describe("chains", () => {
  test("history is aged from its replacement, or from its successor's creation if that came before adoption", async () => {
    const site = createSite();
    const old = { created_at: inDays(-730) };
    site.agent.insert({ id: "b1", created_at: inDays(-181) });
    site.agent.insert({ id: "a1", ...old, superseded_by: "b1" });
    site.agent.insert({ id: "b2", created_at: inDays(-100) });
    site.agent.insert({ id: "a2", ...old, superseded_by: "b2" });
    site.agent.insert({ id: "a3", ...old });
    site.agent.insert({ id: "b3", ...old });
    await site.memtend("init");
    site.agent.exec("UPDATE memory SET superseded_by = 'b3' WHERE id = 'a3'");
    await prune(site);
    expect(site.agent.trash()).toEqual(["a1"]);
    await prune(site, { days: 179 });
    expect(site.agent.ids()).toEqual(["a3", "b1", "b2", "b3"]);
    await prune(site, { days: 181 });
    expect(site.agent.ids()).toEqual(["b1", "b2", "b3"]);
  });

  test("an expired successor stays as long as what it replaced, and neither is live", async () => {
    const site = createSite();
    site.agent.insert({ id: "lisbon", expires_at: inDays(-1) });
    site.agent.insert({ id: "berlin", superseded_by: "lisbon" });
    await prune(site);
    expect([site.agent.ids(), site.agent.live()]).toEqual([["berlin", "lisbon"], []]);
    await prune(site, { days: 181 });
    expect(site.agent.trash()).toEqual(["berlin", "lisbon"]);
  });

  test("when the middle of a chain goes, its predecessor points past it, until undo", async () => {
    const site = createSite();
    site.agent.insert({ id: "c" });
    site.agent.insert({ id: "b", superseded_by: "c", expires_at: inDays(-1) });
    site.agent.insert({ id: "a", superseded_by: "b" });
    await prune(site);
    expect(successors(site)).toEqual({ a: "c", c: null });
    await using(site, (store) => undoFacts(store, ["b"], act, null));
    expect(successors(site)).toEqual({ a: "b", b: "c", c: null });
  });

  test("a true fact outlives a planted successor, however long that waits", async () => {
    const site = createSite();
    await site.memtend("init");
    site.agent.insert({ id: "planted", source: "web:page", expires_at: inDays(200) });
    site.agent.insert({ id: "true", superseded_by: "planted" });
    await prune(site, { days: 190 });
    expect([site.agent.ids(), site.agent.live()]).toEqual([["planted", "true"], ["true"]]);
    await prune(site, { days: 201 });
    expect(successors(site)).toEqual({ true: null });
  });

  test("an expired fact under a planted successor does not hand back what it replaced", async () => {
    const site = createSite();
    await site.memtend("init");
    site.agent.insert({ id: "planted", source: "web:page" });
    site.agent.insert({ id: "b", superseded_by: "planted", expires_at: inDays(-1) });
    site.agent.insert({ id: "a", superseded_by: "b" });
    await prune(site);
    expect([site.agent.ids(), site.agent.live()]).toEqual([["a", "b", "planted"], []]);
  });

  test.each(["", "CREATE TABLE tag (fact TEXT REFERENCES memory(id));"])(
    "a chain of 5,000 is pruned %s",
    async (more) => {
      const site = createSite({ schema: plain + more });
      site.agent.db.transaction(() => {
        for (let n = 5000; n >= 0; n--) {
          site.agent.insert({ id: `n${n}`, created_at: inDays(-200), superseded_by: n < 5000 ? `n${n + 1}` : null });
        }
      })();
      await prune(site);
      expect(site.agent.ids()).toEqual(["n5000"]);
      expect(site.agent.trash()).toHaveLength(5000);
    },
  );

  test("cycles and dangling rows are left for doctor; a NULL id is pruned like any other", async () => {
    const site = createSite();
    const created_at = inDays(-400);
    for (const [id, superseded_by] of [
      ["self", "self"],
      ["x", "y"],
      ["y", "x"],
      ["into", "x"],
      ["lost", "nowhere"],
    ]) {
      site.agent.insert({ id, superseded_by, created_at });
    }
    site.agent.insert({ id: null, expires_at: inDays(-1) });
    site.agent.insert({ id: null, fact: "kept" });
    await prune(site);
    expect(site.agent.ids()).toEqual([null, "into", "lost", "self", "x", "y"]);
    expect(site.agent.column("SELECT fact FROM live_memory")).toEqual(["kept"]);
  });

  test("a fact that the agent renews or links to after the plan was made is spared", async () => {
    const site = createSite();
    for (const id of ["renewed", "linked", "due"]) site.agent.insert({ id, expires_at: inDays(-1) });
    await using(site, async (store) => {
      const plan = planPrune(store);
      site.agent.exec("UPDATE memory SET expires_at = NULL WHERE id = 'renewed'");
      site.agent.insert({ id: "older", superseded_by: "linked" });
      await applyPlan(store, plan, Number.POSITIVE_INFINITY);
    });
    expect(site.agent.trash()).toEqual(["due"]);
  });
});

describe("the user's own schema", () => {
  test("foreign keys and triggers act as declared; a fact that one blocks is skipped and reported", async () => {
    const site = createSite({
      schema: `${plain}
        CREATE TABLE tag (fact TEXT REFERENCES memory(id) ON DELETE CASCADE);
        CREATE TABLE pin (fact TEXT REFERENCES memory(id));
        CREATE TABLE late (fact TEXT REFERENCES memory(id) DEFERRABLE INITIALLY DEFERRED);
        CREATE TRIGGER keep BEFORE DELETE ON memory WHEN OLD.id = 'kept' BEGIN SELECT RAISE(IGNORE); END;`,
    });
    for (const id of ["tagged", "pinned", "deferred", "kept", "free"])
      site.agent.insert({ id, expires_at: inDays(-1) });
    site.agent.exec(
      "INSERT INTO tag VALUES ('tagged'); INSERT INTO pin VALUES ('pinned'); INSERT INTO late VALUES ('deferred')",
    );
    const result = await site.start("prune");
    expect(result).toExitWith(3);
    expect(result.stderr).toContain(
      "skipped 3 facts that your own foreign keys or triggers keep (pinned, deferred, kept)",
    );
    expect([site.agent.trash(), site.agent.all("SELECT * FROM tag")]).toEqual([["free", "tagged"], []]);
    const undone = await using(site, (store) => undoFacts(store, ["tagged"], act, null));
    expect(undone.cascaded.backup).toMatch(/adoption/);
  });

  test.each([
    ["extra columns", plain, "x"],
    ["no rowid", plain.replace(/\n\);/, ") WITHOUT ROWID;"), "x"],
    [
      "integer ids",
      plain.replace("id TEXT PRIMARY", "id INTEGER PRIMARY").replace("superseded_by TEXT", "superseded_by INTEGER"),
      7n,
    ],
  ])("undo returns the whole row, in a table with %s", async (_, schema, id) => {
    const site = createSite({
      schema: `${schema} ALTER TABLE memory ADD vector BLOB; ALTER TABLE memory ADD big INTEGER; ALTER TABLE memory ADD "it's" DEFAULT 'unset';
        ALTER TABLE memory ADD size GENERATED ALWAYS AS (length(fact));`,
    });
    site.agent.db.defaultSafeIntegers();
    site.agent.insert({ id, expires_at: inDays(-1), vector: Buffer.from([0, 255]), big: 2n ** 62n + 1n });
    site.agent.exec(`UPDATE memory SET "it's" = NULL`);
    const [before] = site.agent.all("SELECT * FROM memory");
    await prune(site);
    expect(site.agent.ids()).toEqual([]);
    await expect(using(site, (store) => undoFacts(store, [`${id}`], act))).rejects.toThrow(ExpiryNeeded);
    await using(site, (store) => undoFacts(store, [`${id}`], act, "2099-01-01 00:00:00"));
    expect(site.agent.all("SELECT * FROM memory")).toEqual([{ ...before, expires_at: "2099-01-01 00:00:00" }]);
    expect(site.agent.trash()).toEqual([]);
  });
});

describe("limits", () => {
  const runaway =
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) DELETE FROM memory WHERE id IN (SELECT -i FROM n WHERE i < 0);";

  test("what extra_sql deletes goes to the trash with its cascade, and comes back together", async () => {
    const site = createSite({ ini: "[prune]\nextra_sql = extra.sql" });
    site.write("extra.sql", "\ufeff-- scratch notes\rDELETE FROM memory WHERE subject = 'scratch';\r\n");
    site.agent.insert({ id: "b", subject: "scratch" });
    site.agent.insert({ id: "a", superseded_by: "b" });
    site.agent.insert({ id: "other", subject: "scratch" });
    expect(await prune(site)).toContain("3 by extra_sql");
    await using(site, (store) => undoFacts(store, ["b"], act));
    expect(successors(site)).toEqual({ a: "b", b: null });
  });

  test("a runaway statement is stopped at the time limit, and the store is free again", async () => {
    const site = createSite({ ini: "[prune]\nextra_sql = extra.sql\ntime_limit = 3s" });
    site.write("extra.sql", runaway);
    site.agent.insert({ expires_at: inDays(-1) });
    site.agent.insert();
    await site.memtend("init");
    const result = await site.start("prune");
    expect(result).toExitWith(1);
    expect(result.stderr).toContain("still running at the time limit of 3 s");
    site.agent.insert();
    expect(site.agent.ids()).toEqual(["m2", "m3"]);
  });

  test("a runaway statement does not outlive a killed prune", async () => {
    const site = createSite({ ini: "[prune]\nextra_sql = extra.sql" });
    site.write("extra.sql", `INSERT INTO memory (id, subject, fact, source) VALUES ('begun', '', '', ''); ${runaway}`);
    const running = site.start("prune");
    await expect.poll(() => site.agent.ids(), { timeout: 30_000 }).toEqual(["begun"]);
    await sleep(200);
    running.child.kill("SIGKILL");
    await running;
    site.agent.insert();
    expect(site.agent.ids()).toEqual(["begun", "m1"]);
  });

  test("a locked store is waited for, then reported as busy", async () => {
    const site = createSite({ ini: "[prune]\nlock_timeout = 200ms" });
    site.agent.insert({ expires_at: inDays(-1) });
    await site.memtend("init");
    site.agent.exec("BEGIN IMMEDIATE");
    expect(await site.start("prune")).toExitWith(75);
    site.configure("[prune]\nlock_timeout = 30s");
    const waiting = site.start("prune");
    await sleep(1000);
    site.agent.exec("COMMIT");
    expect(await waiting).toExitWith(0);
    expect(site.agent.trash()).toEqual(["m1"]);
  });
});
