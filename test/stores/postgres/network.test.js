import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { describePostgres, withPostgres } from "../../../src/stores/postgres/connection.js";
import { dumpTable } from "../../../src/stores/postgres/dump.js";
import { postgresBin } from "../../support/postgres.js";
import { postgresSite, usePostgres } from "../../support/postgres-site.js";
import { inDays, scratchFolder } from "../../support/site.js";

describe.skipIf(!postgresBin())("over a bad network", () => {
  const postgres = usePostgres();

  /**
   * A site that reaches its server through a relay. Each of `faults` strikes once, at the first message to the server
   * that matches it: "cut" loses the message, "cut after" the answer, and "silence" all that follows.
   */
  async function arrange(...faults) {
    const sockets = [];
    const relay = createServer((near) => {
      const far = connect(postgres.port, "127.0.0.1");
      sockets.push(near, far);
      let fault;
      for (const socket of [near, far])
        socket.on("error", () => {}).on("close", () => [near, far].map((each) => each.destroy()));
      near.on("data", (bytes) => {
        if (!fault && faults[0]?.[0].test(bytes.toString("latin1"))) [, fault] = faults.shift();
        if (fault === "cut") near.destroy();
        else if (fault !== "silence") far.write(bytes);
      });
      far.on("data", (bytes) => (fault === "cut after" ? near.destroy() : near.write(bytes)));
    });
    await once(relay.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => {
      relay.close();
      for (const socket of sockets) socket.destroy();
    });
    const site = await postgresSite(postgres);
    const url = `${site.agent.url.replace(postgres.port, relay.address().port)}?connect_timeout=1`;
    site.configure(`${site.agent.keys.replace(site.agent.url, url)}\nwrite = true`);
    const { passwordFile, bin } = postgres;
    const server = describePostgres({ store: "other", url, passwordKey: "password", passwordFile, bin });
    return { ...site, faults, server: { ...server, statementTimeout: 1000 } };
  }

  test("a server that is silent, on connecting or later, is given up and tried again", async () => {
    const { server, faults } = await arrange([/user/, "silence"], [/SELECT 7/, "silence"]);
    expect((await withPostgres(server, (client) => client.query("SELECT 7 AS n"))).rows).toEqual([{ n: 7 }]);
    expect(faults).toEqual([]);
    await expect(withPostgres(server, (client) => client.query("SELECT pg_sleep(60)"))).rejects.toThrow("timeout");
  });

  test("pg_dump is ended, and started again, when the server falls silent", async () => {
    const { server, faults, agent } = await arrange([/COPY /, "silence"], [/SELECT 1\0/, "silence"]);
    await agent.insert();
    expect(await dumpTable(server, "memory", join(scratchFolder(), "memory.sql"))).toBe(1);
    expect(faults).toEqual([]);
  });

  test("a reading that is cut off starts again, and takes no fact for deleted", async () => {
    const { agent, mirror, faults } = await arrange();
    await agent.query(
      "INSERT INTO memory (id, subject, fact, source) SELECT n, 'notes', n, 'user:chat' FROM generate_series(1, 3500) AS n",
    );
    await mirror("SELECT 1");
    await agent.query("DELETE FROM memory WHERE id = '7'");
    let fetches = 0;
    faults.push([{ test: (message) => /FETCH/.test(message) && ++fetches === 3 }, "cut"]);
    expect(await mirror("SELECT id FROM memtend_log WHERE event = 'delete'")).toEqual(["7"]);
    expect(faults).toEqual([]);
  });

  test.each([
    [/DELETE FROM memory/, "cut after", 0],
    [/COMMIT/, "cut", 1],
    [/COMMIT/, "cut after", 1],
  ])(
    "a prune that loses its connection at %s (%s) is finished, and put down to nobody else",
    async (at, fault, code) => {
      const { agent, memtend, mirror } = await arrange([at, fault]);
      await agent.insert({ id: "kept" });
      await agent.insert({ id: "due", expires_at: inDays(-1) });
      expect(await memtend("prune")).toExitWith(code);
      expect(await memtend("apply")).toExitWith(0);
      expect(await agent.ids()).toEqual(["kept"]);
      expect(await mirror("SELECT action FROM memtend_log WHERE event = 'delete'")).toEqual(["prune"]);
    },
  );

  test("a server that offers no TLS is sent no password", async () => {
    const heard = [];
    const plain = createServer((socket) => socket.on("data", (bytes) => heard.push(bytes) && socket.end("N")));
    await once(plain.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void plain.close());
    const { agent, configure, memtend } = await postgresSite(postgres);
    configure(agent.keys.replace(agent.url, `postgres://me@127.0.0.1:${plain.address().port}/db?sslmode=require`));
    const failed = await memtend("prune");
    expect(failed).toExitWith(1);
    expect(failed.stderr).toContain("does not support SSL");
    expect(heard.map(({ length }) => length)).toEqual([8]);
  });

  test("an outage fails the job, is in the digest, and leaves the last backup as the newest", async () => {
    const { agent, memtend, mirror } = await postgresSite(postgres);
    await agent.insert();
    expect(await memtend("backup")).toExitWith(0);
    await postgres.stop();
    const jobs = await Promise.all([memtend("backup"), memtend("prune"), memtend("digest", "--dry-run")]).finally(
      postgres.start,
    );
    for (const job of jobs) expect(job).toExitWith(1);
    expect(jobs[2].stdout).toMatch(/cannot use the database of store "other".*ECONNREFUSED/s);
    expect((await memtend("backups", "--json")).json()).toHaveLength(1);
    expect(await mirror("SELECT id FROM memory")).toEqual(["m1"]);
  });
});
