import { readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { isAbsolute } from "node:path";
import type { Client, DatabaseError, QueryConfig } from "pg";
import { quoteName } from "../../base/database.js";
import { codeOf, MemtendError, messageOf, usageError } from "../../base/errors.js";
import { isLoopback } from "../../base/loopback.js";
import { DAY, MINUTE, SECOND } from "../../base/time.js";
import type { StoreConfig } from "../../config/schema.js";
import { storeSecret } from "../../config/store-secret.js";

/**
 * Values are spelt alike whatever the server's settings; GMT is the one zone that needs no zone files.
 * Rows that a policy hides must not pass for deleted.
 */
const SESSION = `SET TimeZone = GMT; SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3;
  SET bytea_output = hex; SET row_security = off; SET default_transaction_isolation = 'read committed'; SET jit = off`;

export interface Postgres {
  store: string;
  /** A name, an address, or the folder of a Unix socket. */
  host: string;
  port: number;
  user: string;
  database: string;
  password: string | undefined;
  /** Always with the certificate and its name verified. */
  tls: boolean;
  /** A file with the authority's certificate, in place of the public ones. */
  authority: string | undefined;
  /** The folder of pg_dump and psql; without it they are found on PATH. */
  bin: string | undefined;
  connectTimeout: number;
  statementTimeout: number;
}

/** The database of a store of kind postgres, or of a mem0 server's vectors. */
export function postgresOf(entry: StoreConfig): Postgres | undefined {
  const [url, passwordKey] =
    entry.kind === "postgres" ? [entry.url, "password" as const] : [entry.pgvector, "pgvector_password" as const];
  if (url === undefined) return undefined;
  const passwordFile = entry[`${passwordKey}_file`];
  return describePostgres({ store: entry.name, url, passwordKey, passwordFile, bin: entry.postgres_bin });
}

export interface PostgresSettings {
  store: string;
  url: string;
  /** The setting that names the password's file, without its `_file`. */
  passwordKey: string;
  passwordFile: string | undefined;
  bin: string | undefined;
}

/** Reads `postgres://USER@HOST:PORT/DATABASE`, with a few of libpq's parameters. */
export function describePostgres({ store, url, passwordKey, passwordFile, bin }: PostgresSettings): Postgres {
  const refuse = (why: string, next: string) => usageError(`the database URL of store "${store}" ${why}.`, next);
  const { hostname, port, username, password, pathname, searchParams: given } = new URL(url);
  if (password || given.has("password")) {
    throw refuse("holds a password", `Move it to a file, and name that with \`${passwordKey}_file\`.`);
  }
  const known = ["host", "port", "user", "sslmode", "sslrootcert", "connect_timeout"];
  const unknown = [...given.keys()].find((name) => !known.includes(name));
  if (unknown) throw refuse(`has the unknown parameter ${unknown}`, `Known are: ${known.join(", ")}.`);

  const host = given.get("host") ?? (decodeURIComponent(hostname).replace(/^\[|\]$/g, "") || "localhost");
  const local = host.startsWith("/") || isLoopback(host);
  const mode = given.get("sslmode");
  // Hosted databases hand out `require`. Each of the three is taken as `verify-full`.
  const asked = /^(require|verify-ca|verify-full)$/.test(mode ?? "");
  if (mode !== null && !asked && !(local && mode === "disable")) {
    throw refuse(
      `has sslmode=${mode}, which doesn't verify the server`,
      "Remove it. For a certificate of your own, add sslrootcert=/path/to/authority.pem.",
    );
  }
  const authority = given.get("sslrootcert") ?? undefined;
  if (authority !== undefined && !isAbsolute(authority))
    throw refuse("has a relative sslrootcert", "Give its full path.");
  const numbers = {
    port: given.get("port") ?? (port || "5432"),
    connect_timeout: given.get("connect_timeout") ?? "10",
  };
  for (const [name, value] of Object.entries(numbers)) {
    if (!/^[1-9]\d{0,4}$/.test(value)) throw refuse(`has an unusable ${name}`, "Give a whole number from 1.");
  }
  const user = given.get("user") ?? (decodeURIComponent(username) || userInfo().username);
  return {
    store,
    host,
    port: Number(numbers.port),
    user,
    database: decodeURIComponent(pathname.slice(1)) || user,
    password: storeSecret(store, passwordKey, passwordFile),
    tls: !local || asked || (authority !== undefined && mode === null),
    authority,
    bin,
    connectTimeout: Number(numbers.connect_timeout) * SECOND,
    statementTimeout: 2 * MINUTE,
  };
}

/** Runs `work` on a connection. If the server goes away midway it all runs again, so it must be safe to repeat. */
export function withPostgres<T>(server: Postgres, work: (client: Client) => Promise<T>): Promise<T> {
  return retried(server, async () => {
    const client = await connectOnce(server);
    try {
      return await work(client);
    } finally {
      await client.end();
    }
  });
}

/** Fixes one instant. The lock comes first: to an older snapshot, a table that was rewritten since looks empty. */
export async function beginReading(client: Client, table: string): Promise<void> {
  await client.query(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; LOCK ${quoteName(table)} IN ACCESS SHARE MODE`);
}

/** For a statement that rewrites a table, and so takes as long as the table is large. It lifts the session's limit. */
export async function slowQuery(client: Client, text: string): Promise<void> {
  await client.query("SET statement_timeout = 0");
  await client.query({ text, query_timeout: DAY } as QueryConfig);
}

async function connectOnce(server: Postgres): Promise<Client> {
  const { host, port, user, database, password, tls, authority, connectTimeout, statementTimeout } = server;
  const { default: pg } = await import("pg");
  const client = new pg.Client({
    host,
    port,
    user,
    database,
    password: () => password || Promise.reject(new Error("it asks for a password, and the config gives none")),
    ssl: tls && { host, rejectUnauthorized: true, ca: authority && readFileSync(authority) },
    application_name: "memtend",
    connectionTimeoutMillis: connectTimeout,
    // For a server that has gone silent, and so can't report its own timeout.
    query_timeout: statementTimeout + connectTimeout,
    keepAlive: true,
    keepAliveInitialDelayMillis: MINUTE,
  });
  // A connection lost while idle fails the next query, which is where it is handled.
  client.on("error", () => {});
  try {
    await client.connect();
    await client.query(`${SESSION}; SET statement_timeout = ${statementTimeout}`);
  } catch (error) {
    await client.end();
    throw error;
  }
  return client;
}

/** Why the table's types, constraints or triggers refused a row, if they did. Their own message may quote it. */
export function refusalOf(error: unknown): string | undefined {
  if (!/^(22...|23...|P0...|428C9|54000)$/.test(codeOf(error))) return undefined;
  const { code, constraint, column } = error as DatabaseError;
  const named = constraint ? `the constraint ${constraint}` : column && `the column ${column}`;
  const other = code?.startsWith("22") ? "a column's type" : "a trigger or limit";
  return `${named ?? other} refuses a row (SQLSTATE ${code})`;
}

/** A network fault, or a server that is starting, stopping or full, or that picked us to end a conflict. */
function isPassing(error: unknown): boolean {
  return (
    /^(E(CONN|HOSTUNREACH|NETUNREACH|TIMEDOUT|PIPE|AI_AGAIN)|08|57P0[123]|53300|40001|40P01)/.test(codeOf(error)) ||
    /^(Connection terminated|timeout expired|Query read timeout|Client has encountered a connection error|connect ENOENT)/.test(
      messageOf(error),
    )
  );
}

async function retried<T>(server: Postgres, attempt: () => Promise<T>): Promise<T> {
  const { default: retry } = await import("p-retry");
  try {
    return await retry(attempt, {
      retries: 4,
      minTimeout: 250,
      maxRetryTime: 10 * MINUTE,
      shouldRetry: ({ error }) => isPassing(error),
    });
  } catch (error) {
    if (error instanceof MemtendError || codeOf(error).startsWith("SQLITE_")) throw error;
    throw new MemtendError(
      `cannot use the database of store "${server.store}" at ${server.host}:${server.port}: ${refusalOf(error) ?? (messageOf(error) || codeOf(error))}.`,
      adviceOn(error, server),
      undefined,
      error,
    );
  }
}

function adviceOn(error: unknown, { store, user, password }: Postgres): string {
  if (password === undefined && /asks for a password/.test(messageOf(error)))
    return `Put the password of ${user} in a file, and name that with \`password_file\` (for a mem0 server, \`pgvector_password_file\`) under [store.${store}].`;
  if (codeOf(error) === "3D000")
    return `Correct its name in the URL under [store.${store}], or create it with createdb.`;
  if (codeOf(error) === "28P01" || (password === "" && /password/.test(messageOf(error)))) {
    const odd =
      password === "" ? ": it is empty" : password !== password?.trim() ? ": it starts or ends with a space" : "";
    return `Correct the file with the password of ${user}, named under [store.${store}]${odd}.`;
  }
  if (/CERT|SSL|TLS/i.test(`${codeOf(error)} ${messageOf(error)}`)) {
    return "Give the server a certificate for this name, and name its authority with ?sslrootcert=FILE in the URL; or reach it through a tunnel on localhost.";
  }
  if (codeOf(error) === "42501") return `Grant that right to the role ${user}, or connect as the table's owner.`;
  if (/^(55P03|57014)$/.test(codeOf(error)))
    return "Find what holds it up in pg_stat_activity, then run the command again.";
  return `Check that PostgreSQL is running, and the settings under [store.${store}].`;
}
