import { chmodSync, existsSync, lstatSync, readFileSync, renameSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connectClient } from "../support/mcp.js";
import { createSite, run } from "../support/site.js";

/** The site is the home folder, and its config has a name that a shell would trip over. */
function homeSite() {
  const site = createSite();
  const config = join(site.dir, "it's $HOME #1.ini");
  renameSync(site.config, config);
  site.agent.insert({ fact: "Uses helix" });
  const env = { MEMTEND_CONFIG: config, CLAUDE_CONFIG_DIR: "", CODEX_HOME: "", SUDO_USER: "" };
  return {
    ...site,
    connect: (words, more = {}) => site.memtend("connect", ...words.split(" "), { env: { ...env, ...more } }),
    text: (name) => readFileSync(join(site.dir, name), "utf8"),
    has: (name) => existsSync(join(site.dir, name)),
  };
}

async function recalledBy(site, { command, args }) {
  const { call } = await connectClient(site, { command, args, cwd: "/" });
  return (await call("recall", { query: "helix" })).facts.map(({ fact }) => fact);
}

test("--write gives Claude Code a server and hooks that work, and keeps everything else", async () => {
  const site = homeSite();
  const theirs = {
    model: "x",
    hooks: { SessionStart: [{ matcher: "startup", hooks: [{ type: "command", command: "date" }] }], Stop: [] },
  };
  site.write(".claude/settings.json", `\ufeff${JSON.stringify(theirs, null, "\t").replaceAll("\n", "\r\n")}`);
  chmodSync(
    site.write("dotfiles/claude.json", '{"projects": {"/a": {}}, "mcpServers": {"other": {"command": "x"}}}'),
    0o640,
  );
  symlinkSync("dotfiles/claude.json", join(site.dir, ".claude.json"));
  expect(await site.connect("claude-code --write")).toExitWith(0);

  const { mcpServers, ...rest } = JSON.parse(site.text(".claude.json"));
  expect([rest, mcpServers.other]).toEqual([{ projects: { "/a": {} } }, { command: "x" }]);
  expect(lstatSync(join(site.dir, ".claude.json")).isSymbolicLink()).toBe(true);
  expect(statSync(join(site.dir, ".claude.json")).mode & 0o777).toBe(0o640);
  expect(await recalledBy(site, mcpServers.memtend)).toEqual(["Uses helix"]);

  const text = site.text(".claude/settings.json");
  const { model, hooks } = JSON.parse(text);
  expect(text).toContain('{\r\n\t"model"');
  expect([model, hooks.Stop, hooks.SessionStart[0]]).toEqual(["x", [], theirs.hooks.SessionStart[0]]);
  for (const event of ["SessionStart", "UserPromptSubmit"]) {
    const input = JSON.stringify({ hook_event_name: event, prompt: "helix?" });
    expect((await run("sh", ["-c", hooks[event].at(-1).hooks[0].command], { input, cwd: "/" })).stdout).toContain(
      "Uses helix",
    );
  }

  site.write(".claude/settings.json", text.replaceAll(process.execPath, "/old/node"));
  expect((await site.connect("claude-code --write --json")).json().written).toHaveLength(1);
  expect(site.text(".claude/settings.json")).toBe(text);
});

test("the set-ups printed for Cursor and Codex start a server that works, and nothing is written", async () => {
  const site = homeSite();
  const [cursor] = (await site.connect("cursor --json")).json().setup;
  expect(cursor.file).toBe(join(site.dir, ".cursor/mcp.json"));
  expect(await recalledBy(site, JSON.parse(cursor.text).mcpServers.memtend)).toEqual(["Uses helix"]);

  const { stdout } = await site.connect("codex --store agent");
  const [, command, args] = /^\[mcp_servers\.memtend-agent\]\ncommand = (.*)\nargs = (.*)$/m.exec(stdout);
  expect(await recalledBy(site, { command: JSON.parse(command), args: JSON.parse(args) })).toEqual(["Uses helix"]);

  expect((await site.connect("claude-code")).stdout).toContain("UserPromptSubmit");
  expect(await site.connect("claude-code --write --dry-run")).toExitWith(0);
  expect(await site.connect("cursor --write")).toExitWith(2);
  expect([".cursor", ".codex", ".claude", ".claude.json"].filter(site.has)).toEqual([]);
});

test("CLAUDE_CONFIG_DIR moves both of Claude Code's files", async () => {
  const site = homeSite();
  await site.connect("claude-code --write", { CLAUDE_CONFIG_DIR: join(site.dir, "work") });
  expect(["work/.claude.json", "work/settings.json", ".claude.json"].map(site.has)).toEqual([true, true, false]);
});

test.each(['{"token": "heliotrope", // mine\n}', "[]", '{"hooks": {"UserPromptSubmit": {}}}'])(
  "settings that read %j are left alone, and so is the other file",
  async (text) => {
    const site = homeSite();
    site.write(".claude/settings.json", text);
    const result = await site.connect("claude-code --write");
    expect(result).toExitWith(2);
    expect(result.stderr).not.toContain("heliotrope");
    expect([site.text(".claude/settings.json"), site.has(".claude.json")]).toEqual([text, false]);
  },
);

test("a server that can't start is reported with its cause, and not set up", async () => {
  const site = homeSite();
  renameSync(site.path, `${site.path}.moved`);
  const result = await site.connect("claude-code --write");
  expect(result).toExitWith(1);
  expect(result.stderr).toContain("memory.db does not exist");
  expect(site.has(".claude.json")).toBe(false);
});
