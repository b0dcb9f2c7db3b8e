import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { describePostgres, withPostgres } from "../../../src/stores/postgres/connection.js";
import { dumpedRows, dumpTable, filterDump, restoreTable } from "../../../src/stores/postgres/dump.js";
import { postgresBin, startPostgres } from "../../support/postgres.js";
import { scratchFolder } from "../../support/site.js";

const described = (url, more) => describePostgres({ store: "agent", url, passwordKey: "password", ...more });

test("TLS is required everywhere but on this machine, and can't be weakened", () => {
  for (const host of ["db.example.org", "10.0.0.5", "localhost.example.org", "127.0.0.1.example.org"]) {
    expect(described(`postgres://me@${host}/db`).tls).toBe(true);
    expect(() => described(`postgres://me@${host}/db?sslmode=disable`)).toThrow("doesn't verify the server");
  }
  expect(described("postgres://me@localhost/db?host=db.example.org").tls).toBe(true);
  for (const host of ["localhost", "127.0.0.1", "[::1]", "%2Frun%2Fpostgresql"]) {
    expect(described(`postgres://me@${host}/db`).tls).toBe(false);
  }
});

test("a password in the URL is refused without being repeated", () => {
  expect(() => described("postgres://me:hunter2@localhost/db")).toThrow(/^(?!.*hunter2).*holds a password/);
});

describe.skipIf(!postgresBin())("with a server", () => {
  let postgres;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres.remove());
  const server = (url) => described(url, { passwordFile: postgres.passwordFile, bin: postgres.bin });
  const one = (server, sql = "SELECT 1 AS one") =>
    withPostgres(server, async (client) => (await client.query(sql)).rows[0]);
  const read = async (file) => {
    const rows = [];
    for await (const row of dumpedRows(file)) rows.push(row);
    return rows;
  };

  test("systemd's credential comes before the password's file, and a Unix socket works", async () => {
    const url = `postgres:///postgres?user=postgres&host=${postgres.socketFolder}&port=${postgres.port}`;
    await expect(one(described(url))).rejects.toThrow("asks for a password");
    const folder = scratchFolder();
    writeFileSync(join(folder, "agent.password"), `\ufeff${postgres.password}\r\n`);
    vi.stubEnv("CREDENTIALS_DIRECTORY", folder);
    onTestFinished(vi.unstubAllEnvs);
    expect(await one(described(url, { passwordFile: join(folder, "absent") }))).toEqual({ one: 1 });
  });

  test.each([
    ["\n", "it is empty"],
    ["s3cret \n", "ends with a space"],
  ])("a password file of %j is named as the cause", async (content, cause) => {
    const passwordFile = join(scratchFolder(), "password");
    writeFileSync(passwordFile, content);
    const target = described(`postgres://postgres@127.0.0.1:${postgres.port}/postgres`, { passwordFile });
    await expect(one(target)).rejects.toMatchObject({ next: expect.stringContaining(cause) });
  });

  test("a certificate must come from a trusted authority and name the host", async () => {
    const database = await postgres.createDatabase();
    await database.query("CREATE TABLE t (id int)");
    const url = (host) => `postgres://postgres@${host}:${postgres.port}/${database.name}?sslmode=verify-full`;
    const trusting = (host) => server(`${url(host)}&sslrootcert=${postgres.certificate}`);
    await expect(one(server(url("localhost")))).rejects.toThrow("self-signed");
    await expect(one(trusting("127.0.0.1"))).rejects.toThrow("does not match");
    const own = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
    expect(await one(trusting("localhost"), own)).toEqual({ ssl: true });
    expect(await dumpTable(trusting("localhost"), "t", join(scratchFolder(), "t.sql"))).toBe(0);
  });

  test("work outlasts a restart, and an outage is an error", async () => {
    const target = server((await postgres.createDatabase()).url);
    let restarted;
    const answer = await withPostgres(target, async (client) => {
      if (!restarted) {
        await postgres.stop();
        restarted = postgres.start();
      }
      return (await client.query("SELECT 1 AS one")).rows[0];
    });
    await restarted;
    expect(answer).toEqual({ one: 1 });
    await postgres.stop();
    onTestFinished(postgres.start);
    await expect(one(target)).rejects.toThrow("ECONNREFUSED");
  });

  test("a dump holds any text as of one instant, and restores into a table that is there or gone", async () => {
    const database = await postgres.createDatabase();
    const target = server(database.url);
    const file = join(scratchFolder(), "table.sql");
    const texts = [
      ...[null, "\\.", "\\N", "a\tb\r\nc\u2028", "-- PostgreSQL database dump complete"],
      ...fc.sample(fc.string({ unit: "binary" }), { seed: 1, numRuns: 300 }).map((text) => text.replaceAll("\0", "")),
    ];
    await database.query(`CREATE TABLE "My table" (id int PRIMARY KEY, "a, ""b""" text, doc jsonb)`);
    await database.query(
      `INSERT INTO "My table" SELECT n, t, jsonb_build_object('t', t) FROM unnest($1::text[]) WITH ORDINALITY AS u(t, n)`,
      [texts],
    );
    const all = () => database.query(`SELECT * FROM "My table" ORDER BY id`);
    const before = await all();
    expect(await dumpTable(target, "My table", file, () => database.query(`DELETE FROM "My table" WHERE id > 9`))).toBe(
      305,
    );
    expect(statSync(file).mode & 0o077).toBe(0);
    expect((await read(file)).map((row) => row['a, "b"'])).toEqual(texts);
    await restoreTable(target, "My table", file);
    expect(await all()).toEqual(before);

    await filterDump(file, (row) => (row.id === "1" ? undefined : { ...row }));
    await database.query(`DROP TABLE "My table"`);
    await restoreTable(target, "My table", file);
    expect(await all()).toEqual(before.slice(1));

    writeFileSync(file, readFileSync(file).subarray(0, statSync(file).size / 2));
    await expect(restoreTable(target, "My table", file)).rejects.toThrow();
    expect(await all()).toEqual(before.slice(1));
  });
});
