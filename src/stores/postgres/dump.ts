import { createReadStream, createWriteStream, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Client } from "pg";
import { quoteName } from "../../base/database.js";
import { codeOf, MemtendError, messageOf } from "../../base/errors.js";
import { CONNECT_TIMEOUT, type Postgres, withPostgres } from "./connection.js";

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
    await client.query("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    const { snapshot } = (await client.query("SELECT pg_export_snapshot() AS snapshot")).rows[0];
    await meanwhile?.(client);
    const expected = Number((await client.query(`SELECT count(*) FROM ${quoteName(table)}`)).rows[0].count);
    writeFileSync(file, "", { mode: 0o600 });
    try {
      await runTool(server, "pg_dump", [
        ...["--no-owner", "--no-privileges", "--encoding=UTF8", `--lock-wait-timeout=${CONNECT_TIMEOUT}`],
        ...[`--snapshot=${snapshot}`, `--table=${quoteName(table)}`, `--file=${file}`],
      ]);
    } catch (error) {
      // If the server went away, this fails too, with an error that is worth another try.
      await client.query("SELECT 1");
      throw error;
    }
    let rows = 0;
    for await (const _ of dumpedRows(file)) rows++;
    if (rows !== expected) throw damaged(file, `it has ${rows} rows of ${expected}`);
    return rows;
  });
}

/** The rows of a dump. It throws at the end if the dump is cut short. */
export async function* dumpedRows(file: string): AsyncGenerator<DumpedRow> {
  for await (const { row } of dumpedLines(file)) if (row) yield row;
}

/** Rewrites a dump with only the rows that `keep` accepts. */
export async function filterDump(file: string, keep: (row: DumpedRow) => boolean): Promise<void> {
  const { pipeline } = await import("node:stream/promises");
  const partial = `${file}.partial`;
  await pipeline(
    async function* () {
      for await (const { line, row } of dumpedLines(file)) if (!row || keep(row)) yield `${line}\n`;
    },
    createWriteStream(partial, { mode: 0o600 }),
  );
  renameSync(partial, file);
}

/** Makes the table's rows those of the dump, in one transaction. A table that is missing is created as it was. */
export function restoreTable(server: Postgres, table: string, file: string): Promise<void> {
  return withPostgres(server, async (client) => {
    const name = quoteName(table);
    const { rows: columns } = await client.query<{ column: string; type: string }>(
      `SELECT attname AS column, format_type(atttypid, NULL) AS type FROM pg_attribute
       WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped`,
      [name],
    );
    if (columns.length === 0) {
      for await (const _ of dumpedLines(file));
      return runTool(server, "psql", ["-X", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1", "-f", file]);
    }
    let batch: DumpedRow[] = [];
    const insert = async () => {
      const known = columns.filter(({ column }) => batch[0] && column in batch[0]);
      if (known.length === 0) return;
      await client.query(
        `INSERT INTO ${name} (${known.map(({ column }) => quoteName(column))}) OVERRIDING SYSTEM VALUE
         SELECT ${known.map(({ type }, at) => `c${at}::${type}`)}
         FROM unnest(${known.map((_, at) => `$${at + 1}::text[]`)}) AS dumped(${known.map((_, at) => `c${at}`)})`,
        known.map(({ column }) => batch.map((row) => row[column])),
      );
      batch = [];
    };
    await client.query(`BEGIN; SET LOCAL lock_timeout = ${CONNECT_TIMEOUT}; LOCK ${name} IN EXCLUSIVE MODE`);
    await client.query(`DELETE FROM ${name}`);
    for await (const row of dumpedRows(file)) if (batch.push(row) === 200) await insert();
    await insert();
    await client.query("COMMIT");
  });
}

const escapes: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

async function* dumpedLines(file: string): AsyncGenerator<{ line: string; row?: DumpedRow }> {
  let columns: string[] | undefined;
  let complete = false;
  let rest = "";
  // Not readline, which in some releases also ends a line at U+2028; COPY leaves that character as it is.
  for await (const chunk of createReadStream(file, "utf8")) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      if (columns && line !== "\\.") {
        const values = line
          .split("\t")
          .map((value) => (value === "\\N" ? null : value.replace(/\\(.)/gs, (_, char) => escapes[char] ?? char)));
        yield { line, row: Object.fromEntries(columns.map((column, at) => [column, values[at] ?? null])) };
        continue;
      }
      columns = /^COPY (?:"[^"]*"|[^" ])+ \((.*)\) FROM stdin;$/
        .exec(line)?.[1]
        ?.match(/(?:"[^"]*")+|[^", ]+/g)
        ?.map((column) => column.replace(/^"|"$/g, "").replaceAll('""', '"'));
      complete ||= line === "-- PostgreSQL database dump complete";
      yield { line };
    }
  }
  if (!complete) throw damaged(file, "it is cut short");
}

function damaged(file: string, why: string): MemtendError {
  return new MemtendError(`the dump ${file} is not whole: ${why}.`, "Check the disk, then run: memtend backup");
}

/** The password goes through the environment, which other users can't read, never through the arguments. */
async function runTool(server: Postgres, tool: string, args: string[]): Promise<void> {
  const [{ execFile }, { promisify }, { rootCertificates }] = await Promise.all([
    import("node:child_process"),
    import("node:util"),
    import("node:tls"),
  ]);
  const scratch = mkdtempSync(join(tmpdir(), "memtend-"));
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
      PGCONNECT_TIMEOUT: String(CONNECT_TIMEOUT / 1000),
    };
    await promisify(execFile)(join(server.bin ?? "", tool), ["--no-password", ...args], { env });
  } catch (error) {
    // Later lines can quote a row.
    const said = (error as { stderr?: string }).stderr?.split("\n")[0] || messageOf(error);
    throw new MemtendError(
      `${tool} failed for store "${server.store}": ${said}.`,
      codeOf(error) === "ENOENT" || /version/.test(said)
        ? `Install PostgreSQL's client programs, no older than the server, or set \`postgres_bin\` under [store.${server.store}].`
        : "Check the server and the free disk space, then run the command again.",
    );
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
