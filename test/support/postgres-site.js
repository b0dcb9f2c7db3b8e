import { afterAll, beforeAll } from "vitest";
import { sqlBlock } from "../../src/base/sql-files.js";
import { otherSite } from "./other-store.js";
import { startPostgres } from "./postgres.js";

/** One server for the tests of a `describe`. The object is filled before the first of them. */
export function usePostgres() {
  const postgres = {};
  beforeAll(async () => void Object.assign(postgres, await startPostgres()));
  afterAll(() => postgres.remove?.());
  return postgres;
}

/** A new database, and an agent that knows only plain SQL. `schema` is run first; without it, that of `init`. */
export async function postgresAgent(postgres, schema) {
  const database = await postgres.createDatabase();
  await database.query(schema ?? ["table", "verdicts", "view"].map((name) => sqlBlock("postgres.sql", name)).join(""));
  const column = async (sql, values) => (await database.query(sql, values)).map((row) => Object.values(row)[0]);
  let written = 0;
  return {
    ...database,
    keys: `kind = postgres\nurl = ${database.url}\npassword_file = ${postgres.passwordFile}\npostgres_bin = ${postgres.bin}`,
    column,
    insert(fields) {
      written++;
      const row = { id: `m${written}`, subject: "notes", fact: `Fact ${written}`, source: "user:chat", ...fields };
      const names = Object.keys(row);
      const sql = `INSERT INTO memory (${names}) VALUES (${names.map((_, at) => `$${at + 1}`)})`;
      return database.query(sql, Object.values(row));
    },
    ids: () => column("SELECT id FROM memory ORDER BY id"),
    live: () => column("SELECT id FROM live_memory ORDER BY id"),
  };
}

/** A site whose one store is in PostgreSQL, with `write = true`. `ini` is appended to the config. */
export async function postgresSite(postgres, { schema, ini = "" } = {}) {
  const site = otherSite();
  const agent = await postgresAgent(postgres, schema);
  site.configure(`${agent.keys}\nwrite = true\n${ini}`);
  const mirror = (sql) => site.open((store) => store.column(sql));
  return { ...site, agent, mirror };
}
