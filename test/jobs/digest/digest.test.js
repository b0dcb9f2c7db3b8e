import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandsIn, mailingSite, section } from "../../support/digest.js";
import { createSite, inDays, root, run } from "../../support/site.js";

const old = { created_at: inDays(-10), confirmed_at: inDays(-10) };

test("the first digest covers the last day, and flags the untrusted facts that were found", async () => {
  const { first } = await mailingSite({
    before(agent) {
      agent.insert({ fact: "Learned long ago", ...old });
      agent.insert({ fact: "Learned today" });
      agent.insert({ fact: "Planted long ago", source: "web:page", ...old });
    },
  });
  expect(first.subject).toMatch(/^\S+: 2 new, backup ok$/);
  expect(section(first, "New")).toContain("Learned today");
  expect(section(first, "From outside")).toContain("Planted long ago");
  expect(first.text).not.toContain("Learned long ago");
});

test("every kind of change is told, with the old text from the trash or a backup", async () => {
  const { agent, digest, memtend } = await mailingSite({
    before(agent) {
      for (const id of ["edited", "swapped", "deleted", "replaced"]) agent.insert({ id, fact: `Once ${id}`, ...old });
    },
  });
  agent.exec(`UPDATE memory SET fact = 'Now edited' WHERE id = 'edited';
    INSERT OR REPLACE INTO memory (id, subject, fact, source) VALUES ('swapped', 'notes', 'Now swapped', 'user:chat');
    DELETE FROM memory WHERE id = 'deleted'`);
  agent.insert({ id: "next", fact: "Backdated successor", created_at: "2001-01-01 00:00:00" });
  agent.exec("UPDATE memory SET superseded_by = 'next' WHERE id = 'replaced'");
  agent.insert({ fact: "Pruned before the digest", expires_at: inDays(-1) });
  agent.insert({ fact: "Ends on Tuesday", expires_at: String(Math.round(Date.now() / 1000) + 3 * 86_400) });
  await memtend("prune");
  await memtend("backup");

  const mail = await digest();
  expect(mail.subject).toMatch(/: 2 new, 2 edited, 1 replaced, 1 removed, 1 pruned, backup ok$/);
  expect(section(mail, "New")).toContain("Backdated successor");
  expect(section(mail, "Edited")).toContain("Now edited\n  Was: Once edited");
  expect(section(mail, "Edited")).toContain("Now swapped\n  Was: Once swapped");
  expect(section(mail, "Replaced")).toContain("Once replaced\n  Replaced by: Backdated successor");
  expect(section(mail, "Removed")).toContain("Once deleted");
  expect(section(mail, "Pruned")).toContain("Pruned before the digest");
  expect(section(mail, "Expires within a week")).toContain("Ends on Tuesday");
  expect(mail.text).toMatch(/Prune: ok.*\nBackup: ok/);
});

test("what changed while the agent's migration had dropped the triggers is told", async () => {
  const { agent, digest } = await mailingSite({ before: (agent) => agent.insert({ fact: "Lost meanwhile", ...old }) });
  for (const name of agent.column("SELECT name FROM sqlite_schema WHERE type = 'trigger'")) {
    agent.exec(`DROP TRIGGER ${name}`);
  }
  agent.exec("DELETE FROM memory");
  agent.insert({ fact: "Written meanwhile" });
  const mail = await digest();
  expect(mail.text).toContain("triggers had been dropped");
  expect(section(mail, "New")).toContain("Written meanwhile");
  expect(section(mail, "Removed")).toContain("Lost meanwhile");
});

test("facts from outside come first, and their commands work as pasted, whatever the id", async () => {
  const { agent, digest, dir, write } = await mailingSite();
  agent.insert({ id: "own", fact: "The user's own", source: "chat 2030-01-01" });
  for (const id of ["-rf", "007", "it's $(touch hacked)", "two\nlines\u202e", "https://evil.com/x"]) {
    agent.insert({ id, source: "WEB:page" });
  }
  agent.insert({ id: "loose", fact: "Deploy with checks off", source: "web page fetched in task 41" });
  const mail = await digest();
  expect(mail.subject).toMatch(/: 5 held, 2 new, /);
  expect(mail.text).toMatch(/== Held \(5\).*== From outside \(1\).*checks off.*== New \(1\).*The user's own/s);

  const launcher = `memtend() { "${process.execPath}" "${root}/dist/memtend.cjs" "$@"; }`;
  const script = write("pasted.sh", ["set -e", launcher, ...commandsIn(mail.text)].join("\n"));
  expect(await run("sh", [script], { cwd: dir })).toExitWith(0);
  expect(agent.live()).toEqual(agent.ids());
  expect(agent.ids()).toHaveLength(6);
  expect(agent.trash()).toEqual(["loose"]);
  expect(readdirSync(dir)).not.toContain("hacked");
});

test("a credential is masked and flagged in the mail, and no fact reaches the journal", async () => {
  const { agent, smtp, start } = await mailingSite();
  agent.insert({ fact: "the db password is Tr0ub4dor&3" });
  agent.insert({ fact: "Reads from the replica", source: "command:psql postgres://app:s3cretpw@db/app" });
  agent.insert({ fact: "I forgot my password" });
  const { stdout, stderr } = await start("digest");
  const mail = smtp.lastMail();
  expect(mail.text + mail.html).not.toMatch(/Tr0ub4dor|s3cretpw/);
  expect(section(mail, "Held").match(/! Credential/g)).toHaveLength(2);
  expect(section(mail, "New")).toContain("I forgot my password");
  expect(stdout + stderr).not.toMatch(/password|replica/);
});

test("a quiet day sends nothing, but a week never passes without a mail", async () => {
  const { digest } = await mailingSite({
    before: (agent) =>
      agent.insert({ id: "stale", fact: "Uses vim", confirmed_at: inDays(-200), created_at: inDays(-200) }),
  });
  expect(await digest({ days: 1 })).toBeUndefined();
  expect(await digest({ days: 6 })).toBeUndefined();
  const weekly = await digest({ days: 7 });
  expect(weekly.subject).toContain("no changes, backup 7 days old");
  expect(section(weekly, "This week's review")).toMatch(/Uses vim.*unconfirmed for 207 days.* confirm stale/s);
  expect(weekly.text).toContain("no off-site copy");
  expect(await digest({ days: 8 })).toBeUndefined();
});

test("a clock that was a year ahead for one night buys no silence", async () => {
  const { digest } = await mailingSite();
  await digest({ days: 365 });
  expect(await digest({ days: 7 })).toBeDefined();
});

test("a digest that could not be sent is sent with the next one, however late", async () => {
  const { agent, smtp, start, digest } = await mailingSite();
  agent.insert({ fact: "Deploys go through staging" });
  await smtp.stop();
  const failed = await start("digest");
  expect(failed).toExitWith(1);
  expect(failed.stderr).toMatch(/cannot send mail through 127.0.0.1.*memtend doctor/);
  await smtp.start();
  agent.insert({ fact: "Written during the outage" });
  expect((await digest({ days: 3 })).text).toMatch(/during the outage.*through staging/s);
  expect(await digest({ days: 4 })).toBeUndefined();
});

test("50,000 new facts make a short mail with true counts, and a command that lists them all", async () => {
  const { agent, digest, memtend } = await mailingSite();
  agent.insert({ fact: "The planted one", source: "web page fetched in task 41" });
  agent.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000)
    INSERT INTO memory (id, subject, fact, source) SELECT 'b' || i, 'bulk', 'Bulk fact ' || i, 'user:import' FROM n`);
  const mail = await digest();
  expect(mail.subject).toContain("50,001 new");
  expect(mail.bytes).toBeLessThan(100_000);
  expect(mail.text).toMatch(/The planted one.*== New \(50,000\).*And 49,901 more/s);
  const rest = await memtend(...commandsIn(section(mail, "New"))[0].split(" ").slice(1));
  expect(new Set(rest.stdout.match(/^- Bulk fact \d+$/gm)).size).toBe(50_000);
  expect(await digest()).toBeUndefined();
});

test("a dry run prints the digest, and neither sends it nor counts it as told", async () => {
  const { agent, smtp, memtend, digest } = await mailingSite();
  agent.insert({ fact: "Prefers tea" });
  expect((await memtend("digest", "--dry-run")).stdout).toContain("Prefers tea");
  expect(smtp.mails).toHaveLength(1);
  expect((await digest()).text).toContain("Prefers tea");
});

test("with nobody to mail, the digest is saved where only its owner can read it", async () => {
  const { agent, memtend, state } = createSite();
  agent.insert({ fact: "Prefers tea" });
  expect(await memtend("digest")).toExitWith(0);
  const files = readdirSync(join(state, "digests")).map((name) => join(state, "digests", name));
  expect(files).toHaveLength(2);
  for (const file of files) {
    expect(readFileSync(file, "utf8")).toContain("Prefers tea");
    expect(statSync(file).mode & 0o077).toBe(0);
  }
});

test("a store that can't be read leads the digest, and doesn't keep the other's changes back", async () => {
  const { agent, smtp, configure, start } = await mailingSite();
  configure(`[store.lost]\npath = nowhere.db\n${smtp.ini}`);
  agent.insert({ fact: "Planted", source: "web:page" });
  expect(await start("digest")).toExitWith(1);
  expect(smtp.lastMail().text).toMatch(/! cannot open store "lost".*Planted.*--store agent approve m1/s);
});

test("a hold by a check comes first with what was seen, and confirmations by checks leave a day quiet", async () => {
  const { agent, digest, memtend, write, dir } = await mailingSite({
    ini: "[check]\nroots = app",
    before(agent) {
      for (const id of ["npm", "node", "readme"]) agent.insert({ id, fact: `Uses ${id}`, ...old });
    },
  });
  write("app/manager", "manager: npm");
  write("app/runtime", "runtime: node");
  write("app/readme", "as it was");
  await memtend("watch", "npm", "--file", join(dir, "app/manager"), "--expect", "npm");
  await memtend("watch", "node", "--file", join(dir, "app/runtime"), "--expect", "node");
  await memtend("watch", "readme", "--file", join(dir, "app/readme"));
  expect(await memtend("check")).toExitWith(0);
  expect(await digest()).toBeUndefined();

  write("app/manager", "manager: yarn");
  write("app/readme", "as it is");
  agent.insert({ source: "web:page" });
  await memtend("check");
  const mail = await digest();
  expect(mail.text).toMatch(/== Held by a check \(1\).*Uses npm.*"manager: npm".*"manager: yarn".*== Held \(1\)/s);
  expect(section(mail, "Evidence to look at")).toMatch(/Uses readme.*as it was.*as it is/s);
  expect(mail.text).toMatch(/Checks confirmed \d facts/);
  expect(mail.text).not.toContain("Uses node");
  expect(await digest()).toBeUndefined();
});

test("what an agent confirms or forgets is shown as the agent's", async () => {
  const { digest, config } = await mailingSite({
    before: (agent) => ["kept", "dropped"].map((id) => agent.insert({ id, fact: `Was ${id}`, ...old })),
  });
  const { openMemory } = await import(join(root, "dist/index.js"));
  const memory = await openMemory({ config, actor: "agent:claude" });
  await memory.confirm("kept", { evidence: "README line 3" });
  await memory.forget("dropped");
  await memory.close();
  const mail = await digest();
  expect(section(mail, "Confirmed by the agent")).toMatch(/Was kept.*README line 3.*by the agent \(claude\)/s);
  expect(section(mail, "Removed")).toMatch(/Was dropped.*by the agent \(claude\).* undo dropped/s);
});

test("a failed backup is in the subject", async () => {
  const { digest, memtend, backups, write } = await mailingSite();
  rmSync(backups, { recursive: true });
  write("backups", "a file in the folder's place");
  expect(await memtend("backup")).toExitWith(1);
  expect((await digest()).subject).toContain("backup FAILED");
});

test("a table with integer ids, NULLs and BLOBs is told like any other", async () => {
  const { agent, digest } = await mailingSite({
    schema: `CREATE TABLE memory (id INTEGER PRIMARY KEY, subject, fact, source, created_at, confirmed_at, expires_at, superseded_by);
      INSERT INTO memory (id, fact, source) VALUES (1, 'To be deleted', 'user:chat')`,
  });
  agent.exec(
    "INSERT INTO memory (id, fact) VALUES (2, CAST('In a blob' AS BLOB)), (3, 42); DELETE FROM memory WHERE id = 1",
  );
  const mail = await digest();
  expect(section(mail, "From outside")).toMatch(/- 42\n {2}no source.*In a blob/s);
  expect(section(mail, "Removed")).toContain("To be deleted");
});
