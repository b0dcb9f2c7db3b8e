import { chmodSync, chownSync, cpSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { createAgentSite } from "../support/mem0.js";
import { filesUnder, otherSite } from "../support/other-store.js";
import { createSite } from "../support/site.js";

const GRAPH = '{"type":"entity","name":"Ann","entityType":"person","observations":["Drinks tea"]}\n';

/** A machine in a folder: `home`, the working folder `shop`, and `root` for /tmp and /srv. */
function machine() {
  const site = otherSite();
  const at = (path) => join(site.dir, path);
  for (const folder of ["home/.mem0", "shop", "root/tmp", "root/srv/agent"]) mkdirSync(at(folder), { recursive: true });
  const unset = [
    "MEMTEND_CONFIG",
    "MEM0_DIR",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "XDG_CONFIG_HOME",
    "TMPDIR",
    "npm_config_cache",
  ];
  const env = { ...Object.fromEntries(unset.map((name) => [name, undefined])), HOME: at("home") };
  const memtend = (...args) => site.memtend(...args, { cwd: at("shop"), env });
  return { ...site, at, memtend, discover: (...args) => memtend("discover", "--root", at("root"), ...args) };
}

/** The files of a mem0 that has one memory, and has deleted another. */
async function mem0Files(flavour) {
  const { agent, store } = await createAgentSite(flavour);
  await agent.add("Drinks tea");
  await agent.delete(await agent.add("Lives in Lisbon"));
  await agent.stop();
  return (name) => join(store, name);
}

async function withPythonDefaults(site) {
  const python = await mem0Files("python");
  cpSync(python("qdrant"), site.at("root/tmp/qdrant"), { recursive: true });
  cpSync(python("history.db"), site.at("home/.mem0/history.db"));
}

const topics = (list) => list.map(({ topic }) => topic);

test("finds every kind in its usual place, changes nothing, and prints a config that works", async () => {
  const site = machine();
  const { at, write } = site;
  await withPythonDefaults(site);
  const npm = await mem0Files("npm");
  cpSync(npm("vector_store.db"), at("home/.mem0/vector_store.db"));
  cpSync(npm("memory.db"), at("shop/memory.db"));
  const own = createSite();
  own.agent.insert();
  own.agent.exec(`VACUUM INTO '${at("root/srv/agent/memory.db")}'`);
  new Database(at("root/srv/agent/memory.db")).exec("PRAGMA journal_mode = WAL").close();
  write("home/.claude/CLAUDE.md", "- The db password is Tr0ub4dor&3\n- Away (expires 2020-01-01)\n");
  write(
    "home/.claude/projects/-shop/memory/MEMORY.md",
    Array.from({ length: 205 }, (_, n) => `- Note ${n}\n`).join(""),
  );
  write("home/.openclaw/workspace/memory/2020-01-01.md", "Met Bob\n");
  write("blog; #1/CLAUDE.md", "Posts are in Markdown\n");
  symlinkSync("CLAUDE.md", at("blog; #1/AGENTS.md"));
  const memory = { env: { MEMORY_FILE_PATH: write("graph.jsonl", GRAPH) } };
  write("home/.claude.json", JSON.stringify({ mcpServers: { memory }, projects: { [at("blog; #1")]: {} } }));
  write("home/.npm/_npx/a1/node_modules/@modelcontextprotocol/server-memory/dist/memory.jsonl", GRAPH);
  const before = filesUnder(site.dir);

  const found = (await site.discover("--json")).json();
  expect(found.map(({ name, kind, facts }) => `${name} ${kind} ${facts}`)).toEqual([
    "agent sqlite 1",
    "mem0 mem0 1",
    "mem0-2 mem0 1",
    "mcp-memory mcp-jsonl 1",
    "mcp-memory-2 mcp-jsonl 1",
    "claude notes 2",
    "claude-shop notes 205",
    "openclaw-daily notes 1",
    "blog-1-claude notes 1",
  ]);
  expect(found[1].files).toContain(at("shop/memory.db"));
  expect(found[2].files).toContain(at("home/.mem0/history.db"));
  expect(topics(found[4].risks)).toContain("in-package");

  const { stdout } = await site.discover();
  expect(stdout).toContain("~/.claude/CLAUDE.md (notes, 2 facts,");
  for (const line of [
    "1 fact holds a credential: line 1",
    "- 2 deleted or overwritten texts can still be read",
    "- 5 lines of notes are never loaded",
    "- 1 expired fact is still stored",
  ]) {
    expect(stdout).toContain(line);
  }
  expect(stdout).not.toContain("Tr0ub4dor");
  expect(filesUnder(site.dir)).toEqual(before);

  const config = write(
    "found.ini",
    `state_dir = state\n[backup]\ndir = backups\n${/^; The config.*?\n\n/ms.exec(stdout)[0]}`,
  );
  const listed = await site.memtend("list", "--config", config, "--state", "all", "--json");
  expect(listed.json()).toHaveLength(214);
});

test("a Python store in /tmp is at risk, inspect finds it from its history, and its loss is noticed", async () => {
  const site = machine();
  await withPythonDefaults(site);
  const [store] = (await site.discover("--json")).json();
  expect(topics(store.risks)).toContain("temporary");
  const inspected = (await site.memtend("inspect", site.at("root/tmp/qdrant"), "--json")).json();
  expect(inspected.databases[0].changes.events).toEqual({ ADD: 2, DELETE: 1 });
  for (const path of ["home/.mem0", "home/.mem0/history.db"]) {
    const env = { HOME: site.at("home"), TMPDIR: site.at("root/tmp") };
    const { store } = (await otherSite().memtend("inspect", site.at(path), "--json", { env })).json();
    expect([store.path, store.facts]).toEqual([site.at("root/tmp/qdrant"), 1]);
  }

  rmSync(site.at("root/tmp/qdrant"), { recursive: true });
  const { stdout } = await site.discover();
  expect(stdout).toContain("1 store seems to have been wiped");
  expect(stdout).not.toContain("[store.");
});

test("a history that belongs to another mem0 is not taken for the store's own", async () => {
  const site = machine();
  await withPythonDefaults(site);
  cpSync((await mem0Files("python"))("history.db"), site.at("home/.mem0/history.db"));
  const [store] = (await site.discover("--json")).json();
  expect(store.keys.history).toBeUndefined();
  expect(store.risks.map(({ text }) => text).join()).toContain("Set `history`");
});

test("each collection is a store, and one that is damaged hides no other", async () => {
  const site = machine();
  await withPythonDefaults(site);
  const qdrant = (name) => site.at(`root/tmp/qdrant/${name}`);
  cpSync(qdrant("collection/mem0"), qdrant("collection/work"), { recursive: true });
  site.write("root/tmp/qdrant/meta.json", JSON.stringify({ collections: { mem0: {}, work: {} } }));
  site.write("shop/AGENTS.md", "Uses pnpm\n");
  const found = async () => (await site.discover("--json")).json().map(({ name, facts }) => `${name} ${facts}`);
  expect(await found()).toEqual(["mem0 1", "mem0-work 1", "shop-agents 1"]);
  site.write("root/tmp/qdrant/meta.json", "{");
  expect(await found()).toEqual(["mem0 null", "shop-agents 1"]);
});

test("a file that anyone can write to is a risk, and notes that anyone can read are none", async () => {
  const site = machine();
  chmodSync(site.dir, 0o755);
  chmodSync(site.write("shop/CLAUDE.md", "Uses pnpm\n"), 0o644);
  chmodSync(site.write("shop/AGENTS.md", "Uses npm\n"), 0o666);
  const found = (await site.discover("--json")).json();
  expect(found.map(({ risks }) => topics(risks).filter((topic) => topic !== "temporary"))).toEqual([
    [],
    ["world-writable"],
  ]);
});

test.runIf(process.getuid() === 0)("root sees every home, with a config for each owner", async () => {
  const site = machine();
  await withPythonDefaults(site);
  chownSync(site.write("root/home/ann/.claude/CLAUDE.md", "Uses pnpm\n"), 54321, 54321);
  renameSync(site.at("home/.mem0"), site.at("root/home/ann/.mem0"));
  const { stdout } = await site.discover();
  expect(stdout).toMatch(
    /stores of root\..*history = .*\/ann\/.mem0\/history.db.*stores of 54321\..*\[store.claude\]/s,
  );
});

test("with nothing to find, it says where it looked and what to do", async () => {
  const found = await machine().discover();
  expect(found).toExitWith(0);
  expect(found.stdout).toMatch(/Found no store.*memtend inspect PATH.*memtend init/s);
});
