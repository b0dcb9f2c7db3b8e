import { existsSync, readdirSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connectAgent, createSite } from "../support/site.js";
import { atTerminal } from "../support/terminal.js";

test.each([
  [["pr"], ["prune"], ["--help"]],
  [["prune", "--"], ["--dry-run"], []],
  [["prune", "-"], ["--dry-run"], []],
  [["list", "--state", ""], ["held"], ["--help"]],
  [["connect", ""], ["codex"], ["--help"]],
])("completion of %j", async (words, offered, withheld) => {
  const env = { SHELL: "/bin/bash" };
  const offers = (await createSite().memtend("--get-yargs-completions", "memtend", ...words, { env })).stdout.split(
    "\n",
  );
  expect(offers).toEqual(expect.arrayContaining(offered));
  for (const word of withheld) expect(offers).not.toContain(word);
});

test.each([["--db"], ["status", "--config"], ["import"]])("the shell completes a file after %s", async (...words) => {
  expect((await createSite().memtend("--get-yargs-completions", "memtend", ...words, "")).stdout.trim()).toBe("");
});

test.each([
  [["prnue"], "Did you mean prune?\nSee: memtend --help\n"],
  [["digest", "--html"], "--html needs --dry-run.\nSee: memtend digest --help\n"],
])("bad usage reads as a sentence: %j", async (words, message) => {
  expect(await createSite().memtend(...words)).toMatchObject({ code: 2, stderr: `memtend: ${message}` });
});

test.each([
  ["memroy.db", /does not exist.*create it: memtend --db \S+memroy.db init/],
  ["store", /is a folder/],
  ["postgres://me:hunter2@127.0.0.1/agent", /^memtend: --db takes the path of a SQLite file, not a URL/],
])("--db %s is explained, and leaves nothing behind", async (db, message) => {
  const site = createSite();
  const before = readdirSync(site.dir);
  const { code, stderr } = await site.memtend("run", "--db", db);
  expect(code).not.toBe(0);
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain("hunter2");
  expect(readdirSync(site.dir)).toEqual(before);
});

test("a ~ that the shell left alone is the home folder", async () => {
  const site = createSite();
  expect(await site.memtend("init", "--db=~/new.db")).toExitWith(0);
  expect(existsSync(join(site.dir, "new.db"))).toBe(true);
  expect(await site.memtend("status", "--config=~/memtend.ini")).toExitWith(0);
});

test("init leaves another program's database alone, and the command that it advises reaches that file", async () => {
  const site = createSite();
  const path = join(site.dir, "other.db");
  const other = connectAgent(path);
  other.exec("CREATE TABLE history (text)");
  const refused = await site.memtend("init", "--db", path);
  expect(refused).toExitWith(2);
  expect(refused.stderr).toContain(`memtend --db ${path} init --yes`);
  expect(other.column("SELECT name FROM sqlite_schema")).toEqual(["history"]);
  expect(other.column("PRAGMA journal_mode")).toEqual(["delete"]);
  expect(await site.memtend("--db", path, "init", "--yes")).toExitWith(0);
  expect(other.live()).toEqual([]);
});

test("a change is put down to a name where the environment has none, as under cron", async () => {
  const site = createSite();
  const id = site.agent.insert();
  await site.memtend("run");
  await site.memtend("expire", id, "--ttl", "30d", { env: { SUDO_USER: "", USER: "", LOGNAME: "" } });
  expect((await site.memtend("digest", "--dry-run")).stdout).toContain(`by ${userInfo().username}`);
});

test.each([
  ["[prune]\nextra_sql = missing.sql", /PROBLEM extra_sql: .*does not exist/],
  [
    "[digest]\nto = me@example.org\nsmtp = smtp://127.0.0.1:1\nsmtp_password_file = pw",
    /PROBLEM mail: .*names no user/,
  ],
])("doctor finds the mistake in %j", async (ini, message) => {
  expect((await createSite({ ini }).memtend("doctor")).stdout).toMatch(message);
});

test("the installer names a mistyped flag, and asks again after a mistyped answer", async () => {
  const site = createSite();
  const words = ["install", "--root", join(site.dir, "image"), "--dry-run", "--db", site.path];
  const refused = await site.memtend(...words, "--mail-to", "me@example.org", "--smtp", "localhost:25");
  expect(refused).toExitWith(2);
  expect(refused.stderr).toMatch(/^memtend: --smtp must be a URL/);

  const { press, shows } = atTerminal({ ...site, config: join(site.dir, "new.ini") }, ...words);
  await shows("Mail the daily digest");
  press("me", "Enter");
  await shows("It must be mail addresses");
  press("@example.org", "Enter");
  await shows("The mail server");
  press("Enter");
  await shows("to me@example.org");
  await shows("exit 0");
});
