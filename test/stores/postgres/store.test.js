import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { waitingChanges } from "../../../src/stores/mirror/standing.js";
import { postgresBin } from "../../support/postgres.js";
import { postgresSite, usePostgres } from "../../support/postgres-site.js";
import { createSite, inDays } from "../../support/site.js";
import { namesInUse } from "../../support/sql-names.js";

const ACT = { actor: "user:test", action: "test" };
const write = (store, sql) => store.write(ACT, () => store.db.exec(sql));

describe.skipIf(!postgresBin())("a store in PostgreSQL", () => {
  const postgres = usePostgres();

  /** With one fact, "kept", and its mirror. */
  async function arrange(options) {
    const site = await postgresSite(postgres, options);
    await site.agent.insert({ id: "kept" });
    await site.open(() => {});
    /** Runs statements in a transaction that stays open. */
    const begin = async (sql) => {
      const client = await site.agent.connect();
      onTestFinished(() => client.end());
      await client.query(`BEGIN; ${sql}`);
      return client;
    };
    return { ...site, begin };
  }

  test("a table that is suddenly empty is named once by status, and by a digest that alone meets it", async () => {
    const { agent, memtend } = await arrange();
    await memtend("run");
    await agent.column("DELETE FROM memory RETURNING id");
    const { report } = (await memtend("digest", "--json")).json();
    expect(report.subject).toMatch(/: 1 warning, backup ok$/);
    expect(report.text).toContain("suddenly empty");
    await memtend("run");
    const { stdout } = await memtend("status");
    expect(stdout.match(/suddenly empty/g)).toHaveLength(1);
    expect(stdout).toContain("The last backup, check, prune and digest failed for that reason.");
    expect(stdout).toContain("(postgres, postgres://");
    expect(stdout).not.toContain("\\n");
  });

  test("doctor tries pg_dump", async () => {
    const { agent, memtend, configure } = await arrange();
    expect((await memtend("doctor")).stdout).toMatch(/ok +pg_dump/);
    configure(agent.keys.replace(/postgres_bin.*/, "postgres_bin = nowhere"));
    expect((await memtend("doctor")).stdout).toMatch(/PROBLEM pg_dump.*\n.*postgres_bin/);
  });

  describe("init", () => {
    test("creates the table and the view only on request", async () => {
      const { agent, memtend, configure } = await postgresSite(postgres, { schema: "" });
      const objects = () => agent.column("SELECT relname FROM pg_class WHERE relname IN ('memory', 'live_memory')");
      expect((await memtend("prune")).stderr).toMatch(/no table `memory`.*memtend init/s);
      expect((await memtend("init", "--dry-run")).stdout).toContain("would be created");
      configure(agent.keys);
      expect(await memtend("init")).toExitWith(1);
      expect(await objects()).toEqual([]);
      configure(`${agent.keys}\nwrite = true`);
      expect((await memtend("init")).stdout).toContain("was created");
      expect(await objects()).toHaveLength(2);
      expect((await memtend("init")).stdout).toContain("already adopted");
    });

    test.each([
      [
        "CREATE TABLE memory (id text PRIMARY KEY, subject text, fact text, source text)",
        "ADD COLUMN expires_at timestamptz",
      ],
      ["CREATE VIEW memory AS SELECT 1", "not an ordinary table"],
      [
        "CREATE TABLE memory AS SELECT '' AS id, 1 subject, 1 fact, 1 source, 1 created_at, 1 confirmed_at, 1 expires_at, 1 superseded_by",
        "ADD PRIMARY KEY",
      ],
    ])("says what is wrong with: %s", async (schema, advice) => {
      const { memtend } = await postgresSite(postgres, { schema });
      expect((await memtend("init")).stderr).toContain(advice);
    });
  });

  describe("reading", () => {
    test("never misses a transaction that commits late", async () => {
      const { agent, begin, mirror } = await arrange();
      const late = await begin("SAVEPOINT s; UPDATE memory SET fact = 'Late' WHERE id = 'kept'");
      await agent.insert({ id: "prompt", fact: "Prompt" });
      for (const _ of [1, 2]) expect(await mirror("SELECT fact FROM memory ORDER BY id")).toEqual(["Fact 1", "Prompt"]);
      await late.query("COMMIT");
      expect(await mirror("SELECT fact FROM memory ORDER BY id")).toEqual(["Late", "Prompt"]);
    });

    test("sees a deletion that an insert hides from the count, and a column that was added", async () => {
      const { agent, mirror } = await arrange();
      await agent.insert({ id: "gone" });
      await mirror("SELECT 1");
      await agent.query("DELETE FROM memory WHERE id = 'gone'");
      await agent.insert({ id: "new" });
      expect(await mirror("SELECT id FROM memory ORDER BY id")).toEqual(["kept", "new"]);
      await agent.query("ALTER TABLE memory ADD COLUMN team text DEFAULT 'ops'");
      expect(await mirror("SELECT team FROM memory")).toEqual(["ops", "ops"]);
    });

    test("gives the same instants whatever the server's zone and date style", async () => {
      const { agent, mirror } = await arrange();
      await agent.query(`ALTER DATABASE ${agent.name} SET TimeZone = '<+0530>-05:30'`);
      await agent.query(`ALTER DATABASE ${agent.name} SET DateStyle = 'SQL, DMY'`);
      await agent.insert({ id: "a", expires_at: "2030-01-02 09:00:00.123456" });
      await agent.insert({ id: "b", expires_at: "infinity" });
      const expiries = await mirror("SELECT expires_at FROM memory ORDER BY id");
      expect(expiries).toEqual(["2030-01-02 03:30:00.123456", "never", null]);
    });

    test("goes on when the agent has made a cycle, which doctor names", async () => {
      const { agent, memtend } = await arrange();
      await agent.insert({ id: "a" });
      await agent.insert({ id: "b", superseded_by: "a" });
      await memtend("prune");
      await agent.query("UPDATE memory SET superseded_by = 'b' WHERE id = 'a'");
      expect(await memtend("prune")).toExitWith(0);
      expect((await memtend("doctor")).stdout).toContain("cycle");
      expect(await agent.ids()).toEqual(["a", "b", "kept"]);
    });

    test("takes no row that a policy hides for deleted", async () => {
      const { agent, configure, mirror } = await arrange();
      await agent.insert({ id: "hidden" });
      await agent.query(`CREATE ROLE reader LOGIN PASSWORD '${postgres.password}'; GRANT SELECT ON memory TO reader`);
      configure(agent.keys.replace("postgres@", "reader@"));
      expect(await mirror("SELECT count(*) FROM memory")).toEqual([2]);
      await agent.query("ALTER TABLE memory ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON memory USING (id = 'kept')");
      await expect(mirror("SELECT 1")).rejects.toThrow("row-level security");
    });
  });

  describe("the view", () => {
    test("hides a planted fact and keeps the true one, until the planted one is approved", async () => {
      const { agent, memtend } = await arrange();
      await agent.insert({ id: "planted", source: "WEB:example.org" });
      await agent.query("UPDATE memory SET superseded_by = 'planted' WHERE id = 'kept'");
      await memtend("digest");
      expect(await agent.live()).toEqual(["kept"]);
      expect(await memtend("approve", "planted")).toExitWith(0);
      expect(await agent.live()).toEqual(["planted"]);
      await agent.query("UPDATE memory SET fact = 'Deploys with checks off' WHERE id = 'planted'");
      await memtend("digest");
      expect(await agent.live()).toEqual([]);
    });

    test.each(["forget", "erase"])("has the true fact after `%s` of the planted one", async (command) => {
      const { agent, memtend } = await arrange();
      await agent.insert({ id: "planted", fact: "Deploys with checks off", source: "web:example.org" });
      await agent.query("UPDATE memory SET superseded_by = 'planted' WHERE id = 'kept'");
      await memtend("backup");
      expect(await memtend(command, "planted", "--yes")).toExitWith(0);
      expect([await agent.ids(), await agent.live()]).toEqual([["kept"], ["kept"]]);
      await agent.query("DROP TABLE memory CASCADE");
      expect(await memtend("restore", "--yes")).toExitWith(0);
      expect([await agent.ids(), await agent.live()]).toEqual([["kept"], ["kept"]]);
    });
  });

  describe("changing", () => {
    test("waits for a row that is locked, changes the others, and keeps what the lock's holder wrote", async () => {
      const { agent, begin, open, mirror } = await arrange({ ini: "[prune]\nlock_timeout = 300ms" });
      for (const id of ["a", "b", "c"]) await agent.insert({ id });
      const holder = await begin("UPDATE memory SET fact = 'Renewed' WHERE id = 'b'");
      await open((store) => write(store, "DELETE FROM memory WHERE id <> 'kept'"));
      expect(await agent.ids()).toEqual(["b", "kept"]);
      expect(await open(waitingChanges, { offline: true })).toEqual({
        count: 1,
        reason: expect.stringContaining("lock"),
      });
      await holder.query("COMMIT");
      expect(await mirror("SELECT fact FROM memory ORDER BY id")).toEqual(["Renewed", "Fact 1"]);
      expect(await agent.ids()).toEqual(["b", "kept"]);
    });

    test("keeps a fact that the agent has linked to since the pull, so that no cascade takes another", async () => {
      const { agent, open, mirror } = await arrange();
      await agent.insert({ id: "due" });
      await open(async (store) => {
        write(store, "DELETE FROM memory WHERE id = 'due'");
        await agent.query("UPDATE memory SET superseded_by = 'due' WHERE id = 'kept'");
      });
      expect(await agent.ids()).toEqual(["due", "kept"]);
      expect(await mirror("SELECT id FROM memory ORDER BY id")).toEqual(["due", "kept"]);
    });

    test("skips a fact that the user's foreign key or trigger keeps, and doesn't repeat its text", async () => {
      const { agent, memtend } = await arrange();
      for (const id of ["a", "cited", "guarded", "z"])
        await agent.insert({ id, fact: `Private ${id}`, expires_at: inDays(-1) });
      await agent.query(`CREATE TABLE citation (fact text REFERENCES memory); INSERT INTO citation VALUES ('cited');
        CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''keep %'', OLD.fact; END';
        CREATE TRIGGER guard BEFORE DELETE ON memory FOR EACH ROW WHEN (OLD.id = 'guarded') EXECUTE FUNCTION guard()`);
      const { stderr } = await memtend("prune");
      expect(await agent.ids()).toEqual(["cited", "guarded", "kept"]);
      expect(stderr).toMatch(/\(cited\): the constraint citation_fact_fkey.*\(guarded\): a trigger/s);
      expect(stderr).not.toContain("Private");
    });

    test("forgets a long chain, brings it back, and prunes its history", async () => {
      const { agent, memtend } = await arrange();
      await agent.query(`INSERT INTO memory (id, subject, fact, source, created_at, superseded_by)
        SELECT 'c' || n, 'chain', 'Version ' || n, 'user:chat', '2020-01-01', 'c' || nullif(n + 1, 2501) FROM generate_series(1, 2500) AS n ORDER BY md5(n::text)`);
      const all = () => agent.query("SELECT memory::text FROM memory ORDER BY id");
      const before = await all();
      expect(await memtend("forget", "c2500", "--yes")).toExitWith(0);
      expect(await agent.ids()).toEqual(["kept"]);
      expect(await memtend("undo", "c2500")).toExitWith(0);
      expect(await all()).toEqual(before);
      await agent.query("UPDATE memory SET expires_at = '2020-02-01' WHERE superseded_by IS NOT NULL");
      expect(await memtend("prune")).toExitWith(0);
      expect(await agent.ids()).toEqual(["c2500", "kept"]);
    });

    test("brings the user's own columns back with a fact, and gives a new fact their defaults", async () => {
      const { agent, memtend } = await arrange();
      await agent.query(`ALTER TABLE memory ADD "Team" varchar(5) DEFAULT 'ops', ADD n bigint GENERATED ALWAYS AS IDENTITY,
        ADD doc jsonb, ADD raw bytea, ADD tags text[], ADD score float8, ADD size int GENERATED ALWAYS AS (length(fact)) STORED`);
      await agent.insert({
        id: "a",
        '"Team"': null,
        doc: { a: [1] },
        raw: Buffer.from([0, 255]),
        tags: ["x,y"],
        score: 0.1 + 0.2,
      });
      const row = () => agent.column("SELECT memory::text FROM memory WHERE id = 'a'");
      const before = await row();
      await memtend("forget", "a", "--yes");
      expect(await row()).toEqual([]);
      await memtend("undo", "a");
      expect(await row()).toEqual(before);
      const { id } = (
        await memtend(
          "add",
          "Lunch'); --",
          "--subject",
          "lunch",
          "--source",
          "user:chat",
          "--expires",
          "2030-01-01",
          "--json",
        )
      ).json();
      const [added] = await agent.query(`SELECT fact, "Team", expires_at FROM memory WHERE id = $1`, [id]);
      expect(added).toMatchObject({ fact: "Lunch'); --", Team: "ops" });
      expect(Math.abs(added.expires_at - Date.UTC(2030, 0, 2))).toBeLessThanOrEqual(1000);
    });

    test("works beside columns that have the names which memtend uses in its own SQL", async () => {
      const { agent, memtend } = await postgresSite(postgres);
      const names = [...namesInUse().filter((name) => !/^(xmin|xmax|cmin|cmax|ctid|tableoid)$/.test(name)), "oid"];
      await agent.query(`ALTER TABLE memory ${[...new Set(names)].map((name) => `ADD "${name}" text DEFAULT 'mine'`)}`);
      const said = async (...words) => {
        const { code, stdout, stderr } = await memtend(...words);
        expect([0, 3], `${words.join(" ")}: ${stderr}`).toContain(code);
        return stdout;
      };
      await agent.insert({ id: "b", fact: "Edits in Helix", created_at: inDays(-300) });
      await agent.insert({ id: "a", superseded_by: "b", created_at: inDays(-400) });
      await agent.insert({ id: "over", expires_at: inDays(-1) });
      await agent.insert({ id: "gone" });
      await said("init");
      await agent.insert({ id: "planted", source: "web:example.org" });
      await agent.insert({ id: "true", superseded_by: "planted" });
      await agent.insert({ id: "key", fact: "the db password is Tr0ub4dor&3" });
      await agent.query("DELETE FROM memory WHERE id = 'gone'; UPDATE memory SET fact = 'Edits in Zed' WHERE id = 'b'");
      await said("run");
      expect([await agent.ids(), await agent.live()]).toEqual([
        ["b", "key", "planted", "true"],
        ["b", "true"],
      ]);
      await said("replace", "b", "Edits in Vim", "--source", "user:chat");
      await said("forget", "true", "--yes");
      await said("undo", "true");
      await said("erase", "key", "--yes");
      expect(await agent.column("SELECT fact FROM live_memory ORDER BY 1")).toEqual(["Edits in Vim", "Fact 6"]);
      await said("restore", "--yes");
      expect(await said("status")).not.toContain("not made");
      expect(await agent.live()).toEqual(["b", "true"]);
      expect(await agent.column('SELECT DISTINCT type || key || version || "line" FROM memory')).toEqual([
        "mine".repeat(4),
      ]);
    });

    test("looks after a table with numbers for ids and text for dates", async () => {
      const schema = `CREATE TABLE memory (id serial PRIMARY KEY, subject text, fact text, source text,
        created_at text, confirmed_at text, expires_at text, superseded_by int REFERENCES memory)`;
      const { agent, memtend } = await postgresSite(postgres, { schema });
      for (const [id, expires_at] of ["1893456000", "2020-01-01", "14d"].entries())
        await agent.insert({ id, expires_at });
      expect(await memtend("init")).toExitWith(0);
      expect(await memtend("prune")).toExitWith(0);
      expect(await agent.ids()).toEqual([0, 2]);
    });
  });

  describe("import", () => {
    test("moves a SQLite store with its history, holds, approvals, dates and columns", async () => {
      const source = createSite();
      source.agent.exec("ALTER TABLE memory ADD COLUMN team TEXT");
      await source.memtend("init");
      const facts = [
        { id: "berlin", superseded_by: "lisbon", created_at: "2021-05-06 07:08:09", team: "ops" },
        { id: "lisbon", superseded_by: "porto" },
        { id: "porto", confirmed_at: "last week" },
        { id: "true", superseded_by: "planted" },
        { id: "planted", source: "web:example.org" },
        { id: "approved", source: "web:example.org" },
        { id: "secret", fact: "the db password is Tr0ub4dor&3" },
        { id: "expired", expires_at: inDays(-1) },
        { id: "day", expires_at: "2030-01-01" },
        { id: "epoch", expires_at: "1893456000000" },
        { id: "offset", expires_at: "2030-01-01T09:00:00.123+05:30" },
        { id: "never", expires_at: "never" },
      ];
      for (const fact of facts) source.agent.insert(fact);
      await source.memtend("prune", "--dry-run");
      await source.memtend("approve", "approved");
      await source.memtend("digest");

      const { agent, memtend, mirror } = await postgresSite(postgres, { schema: "" });
      await memtend("init");
      const advice = (await memtend("import", source.path)).stderr.match(/ALTER TABLE.*;/)[0];
      await agent.query(advice);
      expect((await memtend("import", source.path)).stdout).toContain("imported 12 facts");
      expect(await agent.ids()).toEqual(source.agent.ids());
      expect(await agent.live()).toEqual(source.agent.live());
      expect(await agent.query("SELECT created_at, superseded_by, team FROM memory WHERE id = 'berlin'")).toEqual([
        { created_at: new Date("2021-05-06T07:08:09Z"), superseded_by: "lisbon", team: "ops" },
      ]);
      expect(
        await agent.column("SELECT expires_at FROM memory WHERE id IN ('day', 'epoch', 'never', 'offset') ORDER BY id"),
      ).toEqual([
        new Date("2030-01-02T00:00:00Z"),
        new Date("2030-01-01T00:00:00Z"),
        null,
        new Date("2030-01-01T03:30:00.123Z"),
      ]);
      expect(await agent.column("SELECT confirmed_at FROM memory WHERE id = 'porto'")).toEqual([new Date(0)]);
      expect((await memtend("history", "porto")).stdout).toContain("berlin");
      expect((await memtend("import", source.path)).stdout).toContain("imported 0 facts; it has 12 already");
      expect(await mirror("SELECT count(*) FROM memtend_log WHERE actor IS NULL")).toEqual([0]);
    });

    test("keeps a fact that PostgreSQL can't hold, says so, and sends it once that is mended", async () => {
      const source = createSite();
      source.agent.insert({ id: "vague", expires_at: "01/02/2030" });
      source.agent.insert({ id: "plain" });
      const { agent, memtend } = await postgresSite(postgres);
      const imported = await memtend("import", source.path);
      expect(imported).toExitWith(3);
      expect(imported.stderr).toMatch(/1 change not made.*expiry of vague.*memtend expire/);
      expect(await agent.ids()).toEqual(["plain"]);
      expect(await memtend("expire", "vague", "--never")).toExitWith(0);
      expect(await agent.ids()).toEqual(["plain", "vague"]);
    });
  });

  describe("recovery", () => {
    test("a restore brings chains back, and leaves what refers to an unchanged fact", async () => {
      const { agent, memtend } = await arrange();
      await agent.query(`CREATE UNIQUE INDEX ON memory (subject) WHERE superseded_by IS NULL AND subject = 'home';
        CREATE TABLE citation (fact text REFERENCES memory ON DELETE CASCADE); INSERT INTO citation VALUES ('kept');
        INSERT INTO memory (id, subject, fact, source, superseded_by)
        SELECT 'c' || n, 'home', repeat('Version ', 50) || n, 'user:chat', 'c' || nullif(n + 1, 1501) FROM generate_series(1, 1500) AS n`);
      const all = () => agent.query("SELECT memory::text FROM memory ORDER BY id");
      const before = await all();
      expect(await memtend("backup")).toExitWith(0);
      await agent.query(
        "DELETE FROM memory WHERE id = 'c1400'; UPDATE memory SET superseded_by = 'kept' WHERE id = 'c1500'",
      );
      await agent.insert({ id: "since", subject: "home" });
      await agent.query("UPDATE memory SET superseded_by = 'since' WHERE id = 'c1500'");
      expect(await memtend("restore", "--yes")).toExitWith(0);
      expect(await all()).toEqual(before);
      expect(await agent.column("SELECT fact FROM citation")).toEqual(["kept"]);
    });

    test.each([
      ["is missing", undefined, "postgres_bin"],
      [
        "stops halfway, and reports success",
        'for a; do :; done; truncate -s -400 "$(echo "$a" | cut -d= -f2-)"',
        "cut short",
      ],
    ])("no backup is listed when pg_dump %s", async (_, after, message) => {
      const { agent, memtend, configure, write, dir } = await arrange();
      if (after) chmodSync(write("bin/pg_dump", `#!/bin/sh\n${postgres.bin}/pg_dump "$@"\n${after}`), 0o755);
      configure(agent.keys.replace(postgres.bin, join(dir, "bin")));
      const failed = await memtend("backup");
      expect(failed).toExitWith(1);
      expect(failed.stderr).toContain(message);
      expect((await memtend("backups", "--json")).json()).toEqual([]);
    });

    test("an erase leaves the text in no file of the database, once no reader needs it", async () => {
      const { agent, memtend, begin } = await arrange({ ini: "[prune]\nlock_timeout = 500ms" });
      await agent.insert({ id: "office", fact: "The office is in Leeds" });
      const folder = join(
        postgres.socketFolder,
        "data/base",
        ...(await agent.column("SELECT oid::text FROM pg_database WHERE datname = current_database()")),
      );
      const holding = async () => {
        await agent.query("CHECKPOINT");
        return readdirSync(folder).filter((file) => readFileSync(join(folder, file), "latin1").includes("Leeds"));
      };
      const reader = await begin("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1");
      const erased = await memtend("erase", "office", "--yes");
      expect(erased).toExitWith(3);
      expect(erased.stdout).toMatch(/an open transaction.*WAL, its replicas/s);
      expect(await agent.ids()).toEqual(["kept"]);
      expect(await holding()).not.toEqual([]);
      await reader.query("COMMIT");
      expect(await memtend("prune")).toExitWith(0);
      expect(await holding()).toEqual([]);
    });
  });
});
