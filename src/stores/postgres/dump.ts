import { createReadStream, createWriteStream, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Client } from "pg";
import { quoteName } from "../../base/database.js";
import { codeOf, MemtendError, messageOf } from "../../base/errors.js";
import { SECOND } from "../../base/time.js";
import type { StoreConfig } from "../../config/schema.js";
import { columnsOf } from "./catalog.js";
import { beginReading, type Postgres, postgresOf, slowQuery, withPostgres } from "./connection.js";

// Dumps are plain SQL, uncompressed: a row is one line, so erase can drop it and then search the bytes.

/** Values as PostgreSQL spells them. */
export type DumpedRow = Record<string, string | null>;

/**
 * Dumps a table into `file`, checks that the dump is whole and has as many rows as the server had, and returns that
 * count. `meanwhile` runs once the dump's instant is fixed, with a client that sees the same instant.
 */
export function dumpTable(
  server: Postgres,
  table: string,
  file: string,
  meanwhile?: (client: Client) => Promise<void>,
): Promise<number> {
  return withPostgres(server, async (client) => {
    await beginReading(client, table);
    const { snapshot } = (await client.query("SELECT pg_export_snapshot() AS snapshot")).rows[0];
    await meanwhile?.(client);
    const expected = Number((await client.query(`SELECT count(*) FROM ${quoteName(table)}`)).rows[0].count);
    writeFileSync(file, "", { mode: 0o600 });
    await runTool(server, client, "pg_dump", [
      ...["--no-owner", "--no-privileges", "--encoding=UTF8", `--lock-wait-timeout=${server.connectTimeout}`],
      ...[`--snapshot=${snapshot}`, `--table=${quoteName(table)}`, `--file=${file}`],
    ]);
    const rows = await countDump(file);
    if (rows !== expected) throw damaged(file, `it has ${rows} rows of ${expected}`);
    return rows;
  });
}

/** Throws unless pg_dump is there, and can talk to the store's server. It dumps nothing. */
export async function tryDump(entry: StoreConfig): Promise<void> {
  const server = postgresOf(entry);
  const nothing = ["--schema-only", "--exclude-schema=*"];
  if (server) await withPostgres(server, (client) => runTool(server, client, "pg_dump", nothing));
}

/** Throws if the dump is cut short. */
export async function countDump(file: string): Promise<number> {
  let rows = 0;
  for await (const lines of dumpedLines(file)) for (const { columns } of lines) if (columns) rows++;
  return rows;
}

/** The rows of a dump. It throws at the end if the dump is cut short. */
export async function* dumpedRows(file: string): AsyncGenerator<DumpedRow> {
  for await (const lines of dumpedLines(file))
    for (const { line, columns } of lines) if (columns) yield parse(line, columns);
}

/** Rewrites a dump with the row that `change` gives for each, if any. */
export async function filterDump(file: string, change: (row: DumpedRow) => DumpedRow | undefined): Promise<void> {
  const { pipeline } = await import("node:stream/promises");
  const partial = `${file}.partial`;
  const rewrite = ({ line, columns }: Line) => {
    if (!columns) return `${line}\n`;
    const row = parse(line, columns);
    const changed = change(row);
    return changed ? `${changed === row ? line : format(changed, columns)}\n` : "";
  };
  await pipeline(
    async function* () {
      for await (const lines of dumpedLines(file)) yield lines.map(rewrite).join("");
    },
    createWriteStream(partial, { mode: 0o600 }),
  );
  renameSync(partial, file);
}

/**
 * Makes the rows of a table whose key is `id` those of the dump, in one transaction. Rows that are the same are not
 * touched, so what refers to them stays. A table that is missing is created as it was.
 */
export function restoreTable(server: Postgres, table: string, file: string): Promise<"created" | "restored"> {
  return withPostgres(server, async (client) => {
    const name = quoteName(table);
    const present = await columnsOf(client, table);
    if (present.length === 0) {
      await countDump(file);
      await runTool(server, client, "psql", [
        "-X",
        "--quiet",
        "--single-transaction",
        "--set=ON_ERROR_STOP=1",
        "-f",
        file,
      ]);
      return "created";
    }
    await client.query(`BEGIN; CREATE TEMP TABLE dumped ON COMMIT DROP AS SELECT * FROM ${name} WITH NO DATA`);
    let columns = present;
    for await (const lines of dumpedLines(file)) {
      const rows = lines.flatMap(({ line, columns }) => (columns ? [parse(line, columns)] : []));
      if (rows.length === 0) continue;
      columns = present.filter((column) => column.name in (rows[0] as DumpedRow));
      const aliases = columns.map((_, at) => `c${at}`);
      await client.query(
        `INSERT INTO dumped (${columns.map((column) => quoteName(column.name))})
         SELECT ${columns.map(({ type }, at) => `c${at}::${type}`)}
         FROM unnest(${columns.map((_, at) => `$${at + 1}::text[]`)}) AS given (${aliases})`,
        columns.map((column) => rows.map((row) => row[column.name])),
      );
    }
    const names = columns.map((column) => quoteName(column.name));
    const of = (alias: string) => names.map((column) => `${alias}.${column}`);
    await client.query(
      `ANALYZE dumped; SET LOCAL lock_timeout = ${server.connectTimeout}; LOCK ${name} IN EXCLUSIVE MODE`,
    );
    // One statement, so that foreign keys act only once every row is in place. The counts put its parts in order.
    await slowQuery(
      client,
      `WITH gone AS (
         DELETE FROM ${name} AS t
         WHERE NOT EXISTS (SELECT FROM dumped AS d WHERE d.id = t.id) RETURNING 1),
       changed AS (
         UPDATE ${name} AS t SET ${columns.filter(({ identity }) => !identity).map(({ name }) => `${quoteName(name)} = d.${quoteName(name)}`)}
         FROM dumped AS d WHERE d.id = t.id AND ROW(${of("d")})::text <> ROW(${of("t")})::text AND (SELECT count(*) FROM gone) >= 0
         RETURNING 1)
       INSERT INTO ${name} (${names}) OVERRIDING SYSTEM VALUE SELECT ${names} FROM dumped AS d
       WHERE NOT EXISTS (SELECT FROM ${name} AS t WHERE t.id = d.id) AND (SELECT count(*) FROM changed) >= 0`,
    );
    await client.query("COMMIT");
    return "restored";
  });
}

/** A line of a dump. It has `columns` if it is a row. */
interface Line {
  line: string;
  columns?: string[];
}

const escapes: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

function parse(line: string, columns: string[]): DumpedRow {
  const values = line
    .split("\t")
    .map((value) => (value === "\\N" ? null : value.replace(/\\(.)/gs, (_, char) => escapes[char] ?? char)));
  return Object.fromEntries(columns.map((column, at) => [column, values[at] ?? null]));
}

function format(row: DumpedRow, columns: string[]): string {
  const escaped = (char: string) => JSON.stringify(char).slice(1, -1);
  return columns.map((column) => row[column]?.replace(/[\\\n\r\t]/g, escaped) ?? "\\N").join("\t");
}

async function* dumpedLines(file: string): AsyncGenerator<Line[]> {
  let columns: string[] | undefined;
  let complete = false;
  let rest = "";
  const read = (line: string): Line => {
    if (columns && line !== "\\.") return { line, columns };
    columns = /^COPY (?:"[^"]*"|[^" ])+ \((.*)\) FROM stdin;$/
      .exec(line)?.[1]
      ?.match(/(?:"[^"]*")+|[^", ]+/g)
      ?.map((column) => column.replace(/^"|"$/g, "").replaceAll('""', '"'));
    complete ||= line === "-- PostgreSQL database dump complete";
    return { line };
  };
  // Not readline, which in some releases also ends a line at U+2028; COPY leaves that character as it is.
  for await (const chunk of createReadStream(file, { encoding: "utf8", highWaterMark: 256 * 1024 })) {
    const lines = (chunk as string).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    yield lines.map(read);
  }
  if (!complete) throw damaged(file, "it is cut short");
}

function damaged(file: string, why: string): MemtendError {
  return new MemtendError(`the dump ${file} is not whole: ${why}.`, "Check the disk, then run: memtend backup");
}

/**
 * The password goes through the environment, which other users can't read, never through the arguments. The tools
 * would wait for a silent server for ever, so `client` watches it for them.
 */
async function runTool(server: Postgres, client: Client, tool: string, args: string[]): Promise<void> {
  const [{ execFile }, { promisify }, { rootCertificates }] = await Promise.all([
    import("node:child_process"),
    import("node:util"),
    import("node:tls"),
  ]);
  const scratch = mkdtempSync(join(tmpdir(), "memtend-"));
  const stop = new AbortController();
  const watch = setInterval(() => client.query("SELECT 1").catch((error) => stop.abort(error)), server.connectTimeout);
  try {
    // libpq has no list of public authorities before version 16, so it gets the one that `pg` trusts.
    const authorities = join(scratch, "authorities.pem");
    if (server.tls) writeFileSync(authorities, rootCertificates.join("\n"));
    const env = {
      PATH: process.env.PATH,
      PGHOST: server.host,
      PGPORT: String(server.port),
      PGUSER: server.user,
      PGDATABASE: server.database,
      PGPASSWORD: server.password,
      PGSSLMODE: server.tls ? "verify-full" : "disable",
      PGSSLROOTCERT: server.authority ?? authorities,
      PGCONNECT_TIMEOUT: String(server.connectTimeout / SECOND),
      PGTZ: "GMT",
    };
    await promisify(execFile)(join(server.bin ?? "", tool), ["--no-password", ...args], { env, signal: stop.signal });
  } catch (error) {
    // If the server went away, that is the error, and is worth another try.
    stop.signal.throwIfAborted();
    await client.query("SELECT 1");
    // Later lines can quote a row.
    const said = (error as { stderr?: string }).stderr?.split("\n")[0] || messageOf(error);
    throw new MemtendError(
      `${tool} failed for store "${server.store}": ${said}.`,
      codeOf(error) === "ENOENT" || /version/.test(said)
        ? `Install PostgreSQL's client programs, no older than the server, or set \`postgres_bin\` under [store.${server.store}].`
        : "Check the server and the free disk space, then run the command again.",
    );
  } finally {
    clearInterval(watch);
    rmSync(scratch, { recursive: true, force: true });
  }
}
