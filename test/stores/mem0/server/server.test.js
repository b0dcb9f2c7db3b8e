import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { httpClient } from "../../../../src/stores/mem0/server/http.js";
import { filesWith } from "../../../support/mem0.js";
import { startMem0Server } from "../../../support/mem0-server.js";
import { otherSite } from "../../../support/other-store.js";
import { postgresBin } from "../../../support/postgres.js";
import { usePostgres } from "../../../support/postgres-site.js";

test("a key is never sent in clear to another machine, nor taken from the URL", () => {
  expect(() => httpClient({ name: "a" }, "http://mem0.example.org")).toThrow("in clear");
  expect(() => httpClient({ name: "a" }, "https://me:hunter2@mem0.example.org")).toThrow(
    /^(?!.*hunter2).*holds a login/,
  );
});

describe.skipIf(!postgresBin("vector"))("a mem0 server", () => {
  const postgres = usePostgres();

  async function arrange({ table = false, ...options } = {}) {
    const site = otherSite();
    const server = await startMem0Server(postgres, site.dir, options);
    const configure = (more = "") => site.configure(`${server.keys}\nwrite = true\n${more}`);
    configure(table ? server.tableKeys : "");
    const id = await server.add("The office is in Leeds");
    const count = (options) => site.open((store) => store.value("SELECT count(*) FROM memory"), options);
    /** Copies mem0's own row, with the scope that an SQL expression of `n` gives. */
    const multiply = (copies, scope) =>
      server.database.query(
        `INSERT INTO memories SELECT gen_random_uuid(), NULL, payload || jsonb_build_object('data', 'Fact ' || n, ${scope})
         FROM memories, generate_series(1, ${copies}) AS n WHERE id = '${id}'`,
      );
    const client = (timeout) => httpClient(site.loaded().stores[0], server.url, timeout);
    return { ...site, server, id, configure, count, multiply, client };
  }

  test("is listed whole past 1,000 memories while no user has that many, and is an error from then on", async () => {
    const site = await arrange();
    expect(await site.count()).toBe(1);
    await site.multiply(1500, "'user_id', 'user&' || n % 3, 'agent_id', 'shared'");
    expect(await site.count()).toBe(1501);
    expect(
      await site.open((store) => store.column("SELECT DISTINCT event FROM memtend_log WHERE event = 'update'")),
    ).toEqual([]);

    await site.multiply(1000, "'user_id', 'alice'");
    for (const job of ["prune", "backup"]) {
      const failed = await site.memtend(job);
      expect(failed).toExitWith(1);
      expect(failed.stderr).toMatch(/cannot list store "other" whole.*set `pgvector`/s);
    }
    expect(await site.count({ offline: true })).toBe(1501);

    site.configure(site.server.tableKeys);
    expect(await site.count()).toBe(2501);
    expect(await site.open((store) => store.column("SELECT DISTINCT event FROM memtend_log ORDER BY 1"))).toEqual([
      "found",
      "insert",
    ]);
  });

  test("with over 10,000 memories, which its counts can't see, is not taken as listed whole", async () => {
    const site = await arrange();
    await site.multiply(10_400, "'user_id', 'user' || n / 800");
    await expect(site.count()).rejects.toThrow("cannot list");
  });

  test("must show a certificate from a trusted authority, for its name", async () => {
    const site = await arrange({ tls: true });
    const sent = site.server.requests.length;
    const untrusted = await site.memtend("list", { env: { NODE_TLS_REJECT_UNAUTHORIZED: "0" } });
    expect(untrusted).toExitWith(1);
    expect(untrusted.stderr).toMatch(/self-signed.*`ca_file`/s);
    site.configure(`ca_file = ${site.server.certificate}`);
    const byAddress = httpClient(site.loaded().stores[0], site.server.url.replace("localhost", "127.0.0.1"));
    await expect(byAddress("GET", "/memories")).rejects.toThrow("does not match");
    expect(site.server.requests).toHaveLength(sent);
    expect(await site.count()).toBe(1);
  });

  test("is asked again after an error, silence, or an answer that stops halfway", async () => {
    const { server, client, id } = await arrange();
    const faults = [
      () => [502, { detail: "down" }],
      () => {},
      (_, response) => void response.writeHead(200).write('{"id":'),
      (request) => void request.socket.destroy(),
    ];
    server.intercept = (request, response, own) => (faults.shift() ?? own)(request, response);
    expect(await client(1500)("GET", `/memories/${id}`)).toMatchObject({ id });
    expect(faults).toEqual([]);
    server.intercept = (_, response) => void response.writeHead(200).write('{"id":');
    await expect(client(100)("GET", "/memories")).rejects.toThrow("did not answer in 100 ms");
  });

  test("that refuses the key, redirects, or isn't mem0 is an error and never an empty store", async () => {
    const { server, count } = await arrange();
    await count();
    const answers = {
      "answered 307": (_, response) => void response.writeHead(307, { location: `${server.url}/moved` }).end(),
      "is not JSON": (_, response) => void response.end("<html>"),
      "not one of mem0's": () => [200, {}],
    };
    for (const [message, intercept] of Object.entries(answers)) {
      server.intercept = intercept;
      await expect(count()).rejects.toThrow(message);
    }
    server.intercept = undefined;
    writeFileSync(join(dirname(server.history), "key"), "another key");
    await expect(count()).rejects.toThrow("answered 401");
    expect(server.requests).not.toContain("GET /moved");
    expect(await count({ offline: true })).toBe(1);
  });

  test("gets a fact once, although the answer to adding it was lost", async () => {
    const { server, memtend } = await arrange({ table: true });
    server.intercept = (request, _, own) => (request.method === "POST" ? own().then(() => [502, {}]) : own());
    expect(await memtend("add", "Lunch is at noon", "--subject", "alice", "--source", "user:chat")).toExitWith(1);
    server.intercept = undefined;
    expect(await memtend("apply")).toExitWith(0);
    expect(await server.texts()).toEqual(["Lunch is at noon", "The office is in Leeds"]);
  });

  test("keeps a replaced fact until its embedder is back, and is changed only by id", async () => {
    const { server, memtend, id } = await arrange({ table: true });
    server.embedder.down = true;
    const failed = await memtend("replace", id, "The office is in York", "--source", "user:chat");
    expect(failed).toExitWith(1);
    expect(failed.stderr).not.toContain("York");
    expect(await server.texts()).toEqual(["The office is in Leeds"]);
    server.embedder.down = false;
    expect(await memtend("apply")).toExitWith(0);
    expect(await server.all()).toMatchObject([{ memory: "The office is in York", user_id: "alice" }]);
    expect(server.requests.filter((line) => !/^(GET|POST \/memories$)/.test(line))).toEqual([`DELETE /memories/${id}`]);
  });

  test("keeps the text that its agent writes just as memtend sets an expiry", async () => {
    const { server, memtend, id } = await arrange();
    server.intercept = async (request, _, own) => {
      if (request.method !== "PUT") return own();
      server.intercept = undefined;
      await server.edit("The office is in Leeds", "The office is in York");
      return own();
    };
    await memtend("expire", id, "--expires", "2099-01-31");
    expect(await server.all()).toMatchObject([{ memory: "The office is in York", expiration_date: "2099-01-31" }]);
  });

  test("has a table and a history that agree in a backup taken while it is written", async () => {
    const site = await arrange({ table: true });
    let writing = true;
    const writer = (async () => {
      for (let n = 0; writing; n++) await site.server.add(`Fact ${n}`);
    })();
    const backup = await site.memtend("backup");
    writing = false;
    await writer;
    expect(backup).toExitWith(0);
    const folder = join(
      site.dir,
      "backups",
      readdirSync(join(site.dir, "backups")).find((name) => /^\d/.test(name)),
      "other",
    );
    const dumped = readFileSync(join(folder, "memories.sql"), "utf8").match(/^[\da-f-]{36}(?=\t)/gm);
    const history = new Database(join(folder, "history.db"), { readonly: true });
    const table = history.pragma("table_info(history)").length > 0 ? "history" : "memory_history";
    const recorded = history.prepare(`SELECT memory_id FROM ${table}`).pluck().all();
    history.close();
    expect(dumped.length).toBeGreaterThan(1);
    expect(recorded.toSorted()).toEqual(dumped.toSorted());
  });

  test("gets its ids, vectors and history back from a backup, even when its table is gone", async () => {
    const { server, memtend, id } = await arrange({ table: true });
    const state = async () => [
      await server.database.query("SELECT * FROM memories"),
      await server.call("GET", `/memories/${id}/history`),
    ];
    const before = await state();
    expect(await memtend("backup")).toExitWith(0);
    await server.edit("The office is in Leeds", "The office is in York");
    await server.database.query("DROP TABLE memories");
    expect((await memtend("prune")).stderr).toContain('has no table "memories"');
    expect(await memtend("restore", "--yes")).toExitWith(0);
    expect(await state()).toEqual(before);
  });

  test("loses an erased fact from its history and entities too, and the receipt names what is beyond reach", async () => {
    const { server, memtend, id, dir } = await arrange({ table: true });
    await server.add("Deploys go through staging");
    await server.edit("The office is in Leeds", "The office is in York");
    const entity = { data: "York", entity_type: "PROPER", linked_memory_ids: [id], user_id: "alice" };
    await server.database.query("CREATE TABLE IF NOT EXISTS memories_entities (LIKE memories INCLUDING ALL)");
    await server.database.query("INSERT INTO memories_entities VALUES (gen_random_uuid(), NULL, $1)", [entity]);
    expect(await memtend("backup")).toExitWith(0);
    const erased = await memtend("erase", id, "--yes");
    expect(erased).toExitWith(0);
    expect(erased.stdout).toMatch(/WAL, its replicas.*VACUUM FULL|VACUUM FULL.*WAL, its replicas/s);
    expect(await server.call("GET", `/memories/${id}/history`)).toEqual([]);
    expect(JSON.stringify(await server.database.query("SELECT payload FROM memories_entities"))).not.toContain("York");
    expect([...filesWith("York", dir), ...filesWith("Leeds", dir)]).toEqual([]);
    expect(await server.texts()).toEqual(["Deploys go through staging"]);
  });

  test("needs a person while its history is in no backup", async () => {
    const site = await arrange();
    const keys = site.server.keys.replace(/^history.*/m, "");
    const problems = async (more) => {
      writeFileSync(site.config, `state_dir = state\n[backup]\ndir = backups\n[store.other]\n${keys}\n${more}\n`);
      await site.count();
      return (await site.memtend("status")).stdout;
    };
    expect(await problems("")).toContain("set `history`");
    expect(await problems("snapshot = cat server/history.db")).not.toContain("set `history`");
  });
});
