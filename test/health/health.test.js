import { chmodSync, chownSync, cpSync, existsSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { sqlBlock } from "../../src/base/sql-files.js";
import { startSmtp } from "../support/mail.js";
import { createSite, inDays, run } from "../support/site.js";

const plain = sqlBlock("plain.sql", "table");

async function problems(site, ...flags) {
  const result = await site.memtend("doctor", "--json", ...flags);
  const found = result.json().filter(({ level }) => level === "problem");
  expect(result).toExitWith(found.length > 0 ? 3 : 0);
  return found.map(({ check, text }) => `${check}: ${text}`).join("\n");
}

describe("status", () => {
  test("shows the dead backlog and each job's result, and changes nothing", async () => {
    const site = createSite();
    site.agent.insert({ superseded_by: site.agent.insert() });
    site.agent.insert({ expires_at: inDays(-1) });
    const before = await site.memtend("status");
    expect(before).toExitWith(0);
    expect(before.stdout).toContain("1 live of 3 rows: 0 held, 1 expired, 1 replaced");
    expect(before.stdout).toContain("(from MEMTEND_CONFIG)");
    expect(existsSync(site.state)).toBe(false);
    await site.memtend("run");
    const after = (await site.memtend("status", "--json")).json();
    expect(after.jobs.map(({ result }) => result)).toEqual(["ok", "ok", "ok", "ok"]);
    expect(after).toMatchObject({ ok: true, stores: [{ facts: { total: 2, trash: 1 } }], backup: { count: 2 } });
  });

  test("exits 3 while a job is overdue or its last run failed", async () => {
    const site = createSite();
    await site.memtend("run");
    expect(await site.memtend("status", { days: 1 })).toExitWith(0);
    const late = await site.memtend("status", { days: 2 });
    expect(late).toExitWith(3);
    expect(late.stdout).toContain("The backup job is overdue");

    site.configure("[prune]\nextra_sql = extra.sql");
    site.write("extra.sql", "DELETE FROM nowhere");
    expect(await site.start("prune")).toExitWith(1);
    const failed = await site.memtend("status");
    expect(failed).toExitWith(3);
    expect(failed.stdout).toMatch(/^PROBLEM +The last prune failed: .*no such table: nowhere/);
    site.configure("");
    await site.start("prune");
    expect(await site.memtend("status")).toExitWith(0);
  });

  test("an alert that could not be sent comes first", async () => {
    const smtp = await startSmtp({ refuse: () => 550 });
    const site = createSite({ ini: smtp.ini });
    await site.memtend("init");
    expect(await site.start("alert", ["memory-backup.service"])).toExitWith(1);
    const result = await site.memtend("status");
    expect(result).toExitWith(3);
    expect(result.stdout).toMatch(/^ALERT .*backup/);
  });

  test("exits 3 until the user's own view has the rules that doctor prints", async () => {
    const site = createSite({ schema: `${plain} CREATE VIEW live_memory AS SELECT id FROM memory AS mine` });
    await site.memtend("init");
    expect(await site.memtend("status")).toExitWith(3);
    const { sql } = (await site.memtend("doctor", "--json")).json().find((finding) => finding.sql);
    site.agent.exec(`DROP VIEW live_memory; CREATE VIEW live_memory AS SELECT id FROM memory AS mine WHERE ${sql}`);
    site.agent.insert({ source: "web:page" });
    expect([site.agent.insert()]).toEqual(site.agent.live());
    expect(await site.memtend("status")).toExitWith(0);
  });
});

describe("doctor", () => {
  test("names unreadable dates, cycles, blank sources and broken keys", async () => {
    const site = createSite({
      schema: `${plain} CREATE TABLE tag (fact REFERENCES memory(id)); INSERT INTO tag VALUES ('gone')`,
    });
    site.agent.insert({ id: "vague", expires_at: "next week" });
    site.agent.insert({ id: "self", superseded_by: "self" });
    site.agent.insert({ id: "x", superseded_by: "y" });
    site.agent.insert({ id: "y", superseded_by: "x" });
    site.agent.insert({ id: "nobody", source: " " });
    site.agent.insert({ superseded_by: site.agent.insert({ superseded_by: site.agent.insert() }) });
    await site.memtend("init");
    expect((await problems(site)).split("\n")).toEqual([
      expect.stringMatching(/^foreign keys: Table tag has 1 row/),
      expect.stringMatching(/^dates: .*1 fact \(vague\)/),
      expect.stringMatching(/^chains: .*3 facts \(self, x, y\)/),
      expect.stringMatching(/^rows: .*1 fact \(nobody\)/),
    ]);
  });

  test("--fix relinks or trashes dangling facts, and revives none", async () => {
    const site = createSite();
    site.agent.insert({ id: null });
    await site.memtend("init");
    for (const chain of ["cba", "zyx"]) {
      for (const [index, id] of [...chain].entries())
        site.agent.insert({ id, superseded_by: chain[index - 1] ?? null });
    }
    site.agent.exec("DELETE FROM memory WHERE id IN ('b', 'z')");
    site.agent.db.pragma("journal_mode = DELETE");
    expect(await problems(site, "--fix", "--dry-run")).toMatch(/journal mode.*\n.*2 facts \(a, y\).*\n.*NULL id/);
    expect(await problems(site, "--fix")).toBe("");
    expect(await problems(site)).toBe("");
    expect(site.agent.column("SELECT superseded_by FROM memory WHERE id = 'a'")).toEqual(["c"]);
    expect([site.agent.trash(), site.agent.live()]).toEqual([
      ["x", "y"],
      ["c", expect.stringMatching(/^m_/)],
    ]);
  });

  test("finds a mail server that is down, and a password that anyone can read", async () => {
    const smtp = await startSmtp({ password: "secret" });
    const site = createSite({ ini: `${smtp.ini.replace("//", "//me@")}\nsmtp_password_file = password` });
    chmodSync(site.write("password", "secret"), 0o644);
    await site.memtend("init");
    await smtp.stop();
    expect(await problems(site)).toMatch(/^permissions: Any user can read .*password.*\nmail: /);
    await smtp.start();
    expect(await problems(site, "--fix")).toBe("");
    expect([statSync(`${site.dir}/password`).mode & 0o777, smtp.mails]).toEqual([0o640, []]);
  });

  test.runIf(existsSync("/dev/shm"))("finds a store on tmpfs", async () => {
    const site = createSite();
    const folder = mkdtempSync("/dev/shm/memtend-test-");
    onTestFinished(() => rmSync(folder, { recursive: true }));
    cpSync(site.path, `${folder}/memory.db`);
    expect(await problems(site, "--db", `${folder}/memory.db`)).toContain("memory.db is on tmpfs");
  });
});

test("the heartbeat follows a good run, and not a failed one", async () => {
  const beats = [];
  const server = createServer((request, response) => response.end(String(beats.push(request.url))));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close());
  const ini = `[prune]\nheartbeat = http://127.0.0.1:${server.address().port}/prune`;
  const site = createSite({ ini });
  expect(await site.start("prune")).toExitWith(0);
  site.configure(`${ini}\nextra_sql = missing.sql`);
  expect(await site.start("prune")).toExitWith(2);
  expect(beats).toEqual(["/prune"]);
});

test.runIf(process.getuid() === 0)("under sudo, nothing is left that the store's owner cannot write", async () => {
  const site = createSite();
  site.agent.insert({ expires_at: inDays(-1) });
  site.agent.db.close();
  for (const path of [site.dir, `${site.dir}/store`, site.path]) chownSync(path, 65534, 65534);
  expect(await site.memtend("run")).toExitWith(0);
  expect((await run("find", [site.dir, "-user", "root"])).stdout).toBe(`${site.config}\n`);
});
