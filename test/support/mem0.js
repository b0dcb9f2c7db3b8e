import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { loadConfig } from "../../src/config/load.js";
import { kind } from "../../src/stores/mem0/adapter.js";
import { startEmbedder } from "./embedder.js";
import { root, run, scratchFolder } from "./site.js";

/** A Python that has mem0 2 and qdrant-client, or else one that has a stand-in for them. */
export const python = process.env.MEMTEND_TEST_MEM0_PYTHON ?? join(import.meta.dirname, "python-stand-in/python");

export const flavours = ["npm", "python"];

/** A folder with a config whose one store, "agent", is mem0's. `keys` are those of its section. */
function createMem0Site(keys, dir = scratchFolder()) {
  const config = join(dir, "memtend.ini");
  const site = {
    dir,
    config,
    store: join(dir, "store"),
    backups: join(dir, "backups"),
    /** Changes keys; undefined removes one. */
    configure(more) {
      keys = { ...keys, ...more };
      const lines = Object.entries(keys).flatMap(([key, value]) => (value === undefined ? [] : `${key} = ${value}\n`));
      writeFileSync(
        config,
        `state_dir = state\n[backup]\ndir = backups\n[store.agent]\nkind = mem0\n${lines.join("")}`,
      );
    },
    adapter() {
      const loaded = loadConfig({ config });
      return kind.open(loaded.stores[0], loaded);
    },
    /** The store's rows, by id. */
    async rows() {
      const rows = new Map();
      const put = (batch) => {
        for (const row of batch) rows.set(row.id, row);
      };
      await site.adapter().read({ put, warn() {}, knows: () => false });
      return rows;
    },
    memtend: (...args) =>
      run(process.execPath, [join(root, "dist/memtend.cjs"), ...args], {
        cwd: dir,
        env: { MEMTEND_CONFIG: config, HOME: dir },
      }),
  };
  site.configure({});
  return site;
}

export function filesUnder(folder) {
  return readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((file) => statSync(file).isFile());
}

/** The files under a folder whose bytes hold an ASCII word, in any letter case. */
export function filesWith(word, folder) {
  return filesUnder(folder).filter((file) => readFileSync(file, "latin1").toLowerCase().includes(word.toLowerCase()));
}

/** A site whose store is a writable copy of a folder. */
export function copiedSite(folder, keys) {
  const site = createMem0Site({ path: "store", ...keys });
  cpSync(folder, site.store, { recursive: true });
  for (const name of [".", ...readdirSync(site.store, { recursive: true })]) chmodSync(join(site.store, name), 0o700);
  return site;
}

/** Runs the real mem0 in a process of its own. `agent.add(...)` and so on are the calls of mem0-agent.mjs. */
export function runAgent(flavour, config, dir) {
  const line =
    flavour === "npm"
      ? [process.execPath, join(import.meta.dirname, "mem0-agent.mjs"), JSON.stringify(config), root]
      : [python, join(import.meta.dirname, "mem0_agent.py"), JSON.stringify(config)];
  let session;
  const start = () => {
    const env = { ...process.env, HOME: dir, MEM0_DIR: join(dir, "mem0-home"), MEM0_TELEMETRY: "false" };
    const child = spawn(line[0], line.slice(1), { env, stdio: ["pipe", "ignore", "ignore", "pipe"] });
    return { child, answers: createInterface({ input: child.stdio[3] })[Symbol.asyncIterator]() };
  };
  const call = async (...words) => {
    session ??= start();
    session.child.stdin.write(`${JSON.stringify(words)}\n`);
    const { result, error } = JSON.parse((await session.answers.next()).value);
    if (error) throw new Error(error);
    return result;
  };
  const names = ["update", "delete", "get", "history", "all", "link", "say"];
  const agent = {
    ...Object.fromEntries(names.map((name) => [name, (...args) => call(name, ...args)])),
    add: (text, options) => call("add", text, { user_id: "alice", ...options }),
    search: (query, user = "alice") => call("search", query, user),
    /** The next call starts it again. */
    async stop() {
      const child = session?.child;
      session = undefined;
      if (child?.kill()) await once(child, "close");
    },
    /** Python's lock must be free for a change; npm's mem0 goes on running. */
    pause: () => (flavour === "python" ? agent.stop() : undefined),
  };
  onTestFinished(agent.stop);
  return agent;
}

/** The parts of mem0's config that keep it on loopback. */
export function modelsOf(flavour, { url, dimension }) {
  const config = flavour === "npm" ? { apiKey: "test", baseURL: url } : { api_key: "test", openai_base_url: url };
  const size = flavour === "npm" ? { embeddingDims: dimension } : { embedding_dims: dimension };
  return { embedder: { provider: "openai", config: { ...config, ...size } }, llm: { provider: "openai", config } };
}

/** A site with `write = true`, and an agent of the real mem0 that keeps its files in `site.store`. */
export async function createAgentSite(flavour, keys, dir) {
  const embedder = await startEmbedder();
  onTestFinished(embedder.close);
  const runner = flavour === "npm" ? { node_project: root } : { python };
  const site = createMem0Site({ path: "store", write: true, mem0_config: "mem0.json", ...runner, ...keys }, dir);
  const { store } = site;
  mkdirSync(store);
  const qdrant = { path: join(store, "qdrant"), embedding_model_dims: embedder.dimension };
  const files =
    flavour === "npm"
      ? {
          vectorStore: { provider: "memory", config: { dbPath: join(store, "vector_store.db") } },
          historyDbPath: join(store, "memory.db"),
        }
      : { vector_store: { provider: "qdrant", config: qdrant }, history_db_path: join(store, "history.db") };
  const config = { ...modelsOf(flavour, embedder), ...files };
  writeFileSync(join(site.dir, "mem0.json"), JSON.stringify(config));
  return Object.assign(site, { embedder, agent: runAgent(flavour, config, site.dir) });
}
