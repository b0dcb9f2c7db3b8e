import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { startEmbedder } from "./embedder.js";
import { modelsOf } from "./mem0.js";
import { restStandIn } from "./mem0-rest.js";
import { freePort, selfSigned } from "./postgres.js";
import { run } from "./site.js";

const KEY = "admin-key-for-the-tests";

/** The `server` folder of mem0's source, and a Python with its requirements. Without them, a stand-in answers. */
const { MEMTEND_TEST_MEM0_SERVER: source, MEMTEND_TEST_MEM0_SERVER_PYTHON: python } = process.env;

async function realServer({ postgres, database, embedder, history, home }) {
  const port = await freePort();
  const app = await postgres.createDatabase();
  // The server puts the password into a URL as it is, and the test server's has signs that a URL can't hold.
  await app.query(`CREATE ROLE ${app.name} SUPERUSER LOGIN PASSWORD 'plain'`);
  const env = {
    ...{ PATH: process.env.PATH, HOME: home, MEM0_DIR: home, MEM0_TELEMETRY: "false", PYTHONDONTWRITEBYTECODE: "1" },
    ...{
      POSTGRES_HOST: "127.0.0.1",
      POSTGRES_PORT: postgres.port,
      POSTGRES_USER: app.name,
      POSTGRES_PASSWORD: "plain",
    },
    ...{ POSTGRES_DB: database.name, APP_DB_NAME: app.name, HISTORY_DB_PATH: history },
    ...{ OPENAI_API_KEY: "test", OPENAI_BASE_URL: embedder.url, ADMIN_API_KEY: KEY, JWT_SECRET: KEY },
  };
  const migrated = await run(python, ["-m", "alembic", "upgrade", "head"], { cwd: source, env });
  if (migrated.code !== 0) throw new Error(migrated.stderr);
  const line = ["-m", "uvicorn", "main:app", "--host", "127.0.0.1", "--port", port];
  const child = spawn(python, line, { cwd: source, env, stdio: "ignore" });
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/memories`, { headers: { "x-api-key": KEY } }).catch(() => false))) {
    if (child.exitCode !== null) throw new Error(`mem0's server exited with ${child.exitCode}`);
    await sleep(100);
  }
  return {
    async answer(request) {
      const { method, headers } = request;
      const answer = await fetch(url + request.url, {
        method,
        headers: { "content-type": "application/json", "x-api-key": headers["x-api-key"] ?? "" },
        body: /^P/.test(method) ? await buffer(request) : undefined,
      });
      return [answer.status, await answer.json()];
    },
    close: () => child.kill("SIGKILL") && once(child, "exit"),
  };
}

/**
 * A mem0 server on loopback, with its memories in a new pgvector database and its files in `dir`. While `intercept` is
 * set it gets each request, its response, and a function for the server's own answer; it returns the answer to send.
 */
export async function startMem0Server(postgres, dir, { tls = false } = {}) {
  const database = await postgres.createDatabase();
  const embedder = await startEmbedder(source ? 1536 : 64);
  const home = join(dir, "server");
  mkdirSync(home);
  const history = join(home, "history.db");
  const login = { host: "127.0.0.1", port: postgres.port, user: "postgres", password: postgres.password };
  const table = { ...login, dbname: database.name, embeddingModelDims: 64, dimension: 64, collectionName: "memories" };
  const config = { ...modelsOf("npm", embedder), vectorStore: { provider: "pgvector", config: table } };
  const behind = source
    ? await realServer({ postgres, database, embedder, history, home })
    : await restStandIn({ ...config, historyDbPath: history }, KEY, home);

  const serve = async (request, response) => {
    server.requests.push(`${request.method} ${request.url}`);
    const own = () => behind.answer(request);
    const answer = await (server.intercept ? server.intercept(request, response, own) : own());
    if (answer) response.writeHead(answer[0], { "content-type": "application/json" }).end(JSON.stringify(answer[1]));
  };
  const plain = createServer(serve);
  const { cert, key } = tls ? selfSigned(home) : {};
  const front = tls ? createTlsServer({ cert: readFileSync(cert), key: readFileSync(key) }, serve) : plain;
  const listeners = [...new Set([plain, front])];
  for (const listener of listeners) await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(async () => {
    for (const listener of listeners) listener.close().closeAllConnections();
    embedder.close();
    await behind.close();
  });

  const call = async (method, path, body) => {
    const headers = { "x-api-key": KEY, "content-type": "application/json" };
    const address = `http://127.0.0.1:${plain.address().port}${path}`;
    const answer = await fetch(address, { method, headers, body: body && JSON.stringify(body) });
    if (!answer.ok) throw new Error(`${method} ${path}: ${await answer.text()}`);
    return answer.json();
  };
  const all = async () => (await call("GET", "/memories?top_k=1000")).results;
  const pathOf = async (text) => `/memories/${(await all()).find(({ memory }) => memory === text).id}`;
  const url = `${tls ? "https://localhost" : "http://127.0.0.1"}:${front.address().port}`;
  writeFileSync(join(home, "key"), `${KEY}\n`);
  const server = {
    ...{ url, database, embedder, history, certificate: cert, call, all },
    requests: [],
    intercept: undefined,
    /** Config lines: those for the API and the history, and those for the table. */
    keys: `kind = mem0\nurl = ${url}\npassword_file = ${join(home, "key")}\nhistory = ${history}`,
    tableKeys: `pgvector = ${database.url}\npgvector_password_file = ${postgres.passwordFile}\npostgres_bin = ${postgres.bin}`,
    async add(content, more) {
      const body = { messages: [{ role: "user", content }], user_id: "alice", infer: false, ...more };
      return (await call("POST", "/memories", body)).results[0].id;
    },
    edit: async (old, text) => call("PUT", await pathOf(old), { text }),
    remove: async (text) => call("DELETE", await pathOf(text)),
    texts: async () => (await all()).map(({ memory }) => memory).toSorted(),
  };
  return server;
}
