import { readFileSync } from "node:fs";
import { userInfo } from "node:os";
import type { Client } from "pg";
import { codeOf, MemtendError, messageOf, usageError } from "../../base/errors.js";
import { isLoopback } from "../../base/loopback.js";
import { MINUTE, SECOND } from "../../base/time.js";
import { storeSecret } from "../../config/store-secret.js";

export const CONNECT_TIMEOUT = 10 * SECOND;
const STATEMENT_TIMEOUT = 2 * MINUTE;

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
}

export interface PostgresSettings {
  store: string;
  url: string;
  /** The setting that names the password's file, without its `_file`. */
  passwordKey: string;
  passwordFile: string | undefined;
  bin: string | undefined;
}

/** Reads `postgres://USER@HOST:PORT/DATABASE`, with libpq's parameters host, port, user, sslmode and sslrootcert. */
export function describePostgres({ store, url, passwordKey, passwordFile, bin }: PostgresSettings): Postgres {
  const refuse = (why: string, next: string) => usageError(`the database URL of store "${store}" ${why}.`, next);
  const { hostname, port, username, password, pathname, searchParams: given } = new URL(url);
  if (password || given.has("password")) {
    throw refuse("holds a password", `Move it to a file, and name that with \`${passwordKey}_file\`.`);
  }
  const known = ["host", "port", "user", "sslmode", "sslrootcert"];
  const unknown = [...given.keys()].find((name) => !known.includes(name));
  if (unknown) throw refuse(`has the unknown parameter ${unknown}`, `Known are: ${known.join(", ")}.`);

  const host = given.get("host") ?? (decodeURIComponent(hostname).replace(/^\[|\]$/g, "") || "localhost");
  const local = host.startsWith("/") || isLoopback(host);
  const mode = given.get("sslmode");
  if (mode !== null && mode !== "verify-full" && !(local && mode === "disable")) {
    throw refuse(
      `has sslmode=${mode}, which doesn't verify the server`,
      "Remove it. For a certificate of your own, add sslrootcert=/path/to/authority.pem.",
    );
  }
  const user = given.get("user") ?? (decodeURIComponent(username) || userInfo().username);
  return {
    store,
    host,
    port: Number(given.get("port") ?? (port || 5432)),
    user,
    database: decodeURIComponent(pathname.slice(1)) || user,
    password: storeSecret(store, passwordKey, passwordFile),
    tls: !local || mode === "verify-full",
    authority: given.get("sslrootcert") ?? undefined,
    bin,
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

async function connectOnce({ host, port, user, database, password, tls, authority }: Postgres): Promise<Client> {
  const { default: pg } = await import("pg");
  const client = new pg.Client({
    host,
    port,
    user,
    database,
    password: () => password ?? Promise.reject(new Error("it asks for a password, and the config names none")),
    ssl: tls && { rejectUnauthorized: true, ca: authority && readFileSync(authority) },
    application_name: "memtend",
    connectionTimeoutMillis: CONNECT_TIMEOUT,
    statement_timeout: STATEMENT_TIMEOUT,
    // For a server that has gone silent, and so can't report its own timeout.
    query_timeout: STATEMENT_TIMEOUT + CONNECT_TIMEOUT,
    keepAlive: true,
  });
  // A connection lost while idle fails the next query, which is where it is handled.
  client.on("error", () => {});
  try {
    await client.connect();
  } catch (error) {
    await client.end();
    throw error;
  }
  return client;
}

/** A network fault, or a server that is starting, stopping or full, or that picked us to end a conflict. */
function isPassing(error: unknown): boolean {
  return (
    /^(E(CONN|HOSTUNREACH|NETUNREACH|TIMEDOUT|PIPE|AI_AGAIN)|08|57P0[123]|53300|40001|40P01)/.test(codeOf(error)) ||
    /^(Connection terminated|timeout expired|Client has encountered a connection error|connect ENOENT)/.test(
      messageOf(error),
    )
  );
}

async function retried<T>(server: Postgres, attempt: () => Promise<T>): Promise<T> {
  const { default: retry } = await import("p-retry");
  try {
    return await retry(attempt, { retries: 4, minTimeout: 250, shouldRetry: ({ error }) => isPassing(error) });
  } catch (error) {
    if (error instanceof MemtendError || codeOf(error).startsWith("SQLITE_")) throw error;
    throw new MemtendError(
      `cannot use the database of store "${server.store}" at ${server.host}:${server.port}: ${messageOf(error) || codeOf(error)}.`,
      /CERT|SSL|TLS/i.test(`${codeOf(error)} ${messageOf(error)}`)
        ? "Give the server a certificate for this name, and name its authority with ?sslrootcert=FILE in the URL; or reach it through a tunnel on localhost."
        : `Check that PostgreSQL is running, and the URL and password under [store.${server.store}].`,
      undefined,
      error,
    );
  }
}
