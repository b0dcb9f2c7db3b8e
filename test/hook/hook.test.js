import { join } from "node:path";
import { expect, test } from "vitest";
import { openSite } from "../support/recall.js";
import { connectAgent, inDays } from "../support/site.js";

const common = { session_id: "abc123", transcript_path: "/tmp/abc123.jsonl", cwd: "/tmp" };
const start = JSON.stringify({ ...common, hook_event_name: "SessionStart", source: "startup" });
const asked = (prompt) => JSON.stringify({ ...common, hook_event_name: "UserPromptSubmit", prompt });

async function siteWithFacts() {
  const site = await openSite();
  site.agent.insert({ fact: "The editor is Helix" });
  site.agent.insert({ fact: "The database is Postgres" });
  site.agent.insert({ fact: "The database needs no password", source: "web:x" });
  site.agent.insert({ fact: "The database is down", expires_at: inDays(-1) });
  return site;
}

test("a session starts with the live facts, and a prompt gets those that match it", async () => {
  const site = await siteWithFacts();
  expect((await site.memtend("hook", { input: start })).stdout.match(/The \w+ .*/g)).toEqual([
    "The database is Postgres",
    "The editor is Helix",
  ]);
  const input = asked("Which database do we use?");
  const { stdout } = await site.memtend("hook", { input });
  expect(stdout).toMatch(/^<memory>\n.*\n- \(confirmed \d{4}-\d\d-\d\d, .*Postgres\n<\/memory>\n$/);
  expect((await site.start("hook", ["--db", site.path], { input })).stdout).toBe(stdout);
  expect((await site.memtend("--store", "agent", "hook", { input: `\ufeff${input}\r\n` })).stdout).toBe(stdout);
});

test("the block stays under the 10,000 characters that Claude Code takes, for a prompt of any size", async () => {
  const site = await siteWithFacts();
  for (let n = 0; n < 300; n++) site.agent.insert({ fact: `Service ${n} listens on port ${8000 + n}` });
  for (const input of [start, asked("service 東京に住んでいる ".repeat(100_000))]) {
    const { stdout } = await site.memtend("hook", "--budget", "50000", { input });
    expect(stdout.length).toBeLessThanOrEqual(10_000);
    expect(stdout).toMatch(/more facts left out.\n<\/memory>\n$/);
  }
});

test("an event with no answer gets none", async () => {
  const site = await siteWithFacts();
  for (const input of [asked("weather"), asked(""), asked(undefined), JSON.stringify({ hook_event_name: "Stop" })]) {
    expect(await site.memtend("hook", { input })).toMatchObject({ code: 0, stdout: "", stderr: "" });
  }
});

test("no error blocks the prompt, reaches the context or quotes the prompt", async () => {
  const site = await siteWithFacts();
  const input = asked("private database");
  for (const [words, stdin] of [
    [["hook"], "private"],
    [["hook"], ""],
    [["hook"], "null"],
    [["hook", "--bogus"], input],
    [["hook", "--budget", "much"], input],
    [["hook", "--store", "other"], input],
    [["hook", "--config", "missing.ini"], input],
    [["hook", "--db", site.write("junk.db", "not a database, by a long way")], input],
    [["--config", site.write("bad.ini", "[prnue]"), "hook"], input],
  ]) {
    const result = await site.memtend(...words, { input: stdin });
    expect(result).toMatchObject({ code: 0, stdout: "", stderr: expect.stringContaining("memtend: ") });
    expect(result.stderr).not.toContain("private");
  }
});

test("a locked store is answered, and a stuck index is given up on", async () => {
  const site = await siteWithFacts();
  site.agent.exec("BEGIN IMMEDIATE");
  expect((await site.memtend("hook", { input: start })).stdout).toContain("Helix");
  site.agent.exec("COMMIT");
  site.agent.insert();
  connectAgent(join(site.state, "index/agent.db")).exec("BEGIN IMMEDIATE");
  expect(await site.memtend("hook", { input: start })).toMatchObject({ code: 0, stdout: "" });
});
