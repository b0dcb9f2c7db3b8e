import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

const NOBODY = 65534;

/**
 * The folder of PostgreSQL's programs, from MEMTEND_TEST_POSTGRES or PATH; undefined where there is none, or none with
 * the `extension`, and the test must skip.
 */
export function postgresBin(extension) {
  const folders = [process.env.MEMTEND_TEST_POSTGRES, ...process.env.PATH.split(delimiter)];
  const found = folders.find((folder) => folder && existsSync(join(folder, "initdb")));
  const bin = found && dirname(realpathSync(join(found, "initdb")));
  const has = () => {
    const share = execFileSync(join(bin, "pg_config"), ["--sharedir"], { encoding: "utf8" }).trim();
    return existsSync(join(share, "extension", `${extension}.control`));
  };
  if (bin && (!extension || has())) return bin;
  console.warn(`MEMTEND_TEST_POSTGRES names no PostgreSQL${extension ? ` with ${extension}` : ""}: skipping its tests`);
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Writes a certificate for localhost, signed by itself, into `dir`. */
export function selfSigned(dir) {
  const [cert, key] = ["cert.pem", "key.pem"].map((name) => join(dir, name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=localhost";
  execFileSync(
    "openssl",
    [...request.split(" "), "-addext", "subjectAltName=DNS:localhost", "-out", cert, "-keyout", key],
    {
      stdio: "ignore",
    },
  );
  return { cert, key };
}

/** A private server on loopback, which asks for a password and offers TLS. End it with `remove()`. */
export async function startPostgres() {
  const bin = postgresBin();
  const dir = mkdtempSync(join(tmpdir(), "memtend-postgres-"));
  const port = await freePort();
  const password = "s3cret #with; odd\\signs";
  const passwordFile = join(dir, "password");
  writeFileSync(passwordFile, `${password}\n`);
  const { cert, key } = selfSigned(dir);
  // PostgreSQL refuses to run as root.
  const as = { cwd: dir, ...(process.getuid() === 0 && { uid: NOBODY, gid: NOBODY }) };
  if (as.uid) for (const name of [".", ...readdirSync(dir)]) chownSync(join(dir, name), NOBODY, NOBODY);
  const options = "-D data -U postgres -E UTF8 --locale=C --no-sync --auth=scram-sha-256 --pwfile=password";
  execFileSync(join(bin, "initdb"), options.split(" "), { ...as, stdio: "pipe" });

  const connect = async (database = "postgres") => {
    const client = new pg.Client({ host: "127.0.0.1", port, user: "postgres", password, database });
    await client.on("error", () => {}).connect();
    return client;
  };
  const query = async (database, sql, values) => {
    const client = await connect(database);
    return (await client.query(sql, values).finally(() => client.end())).rows;
  };
  let child;
  const start = async () => {
    const settings = { listen_addresses: "127.0.0.1", fsync: "off", ssl: "on", ssl_cert_file: cert, ssl_key_file: key };
    const args = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
    child = spawn(join(bin, "postgres"), ["-D", "data", "-p", `${port}`, "-k", dir, ...args], {
      ...as,
      stdio: "ignore",
    });
    while (!(await query("postgres", "SELECT 1").catch(() => false))) {
      if (child.exitCode !== null) throw new Error(`postgres exited with ${child.exitCode}`);
      await sleep(50);
    }
  };
  const stop = async () => {
    if (child.kill("SIGINT")) await once(child, "exit");
  };
  await start();

  let databases = 0;
  return {
    bin,
    port,
    password,
    passwordFile,
    socketFolder: dir,
    certificate: cert,
    start,
    stop,
    /** A new, empty database. Its `url` has no password. */
    async createDatabase() {
      const name = `test${++databases}`;
      await query("postgres", `CREATE DATABASE ${name}`);
      return {
        name,
        url: `postgres://postgres@127.0.0.1:${port}/${name}`,
        connect: () => connect(name),
        query: (sql, values) => query(name, sql, values),
        /** Refuses new connections, until the function returned is called. */
        async cutOff() {
          const allow = (allowed) => query("postgres", `ALTER DATABASE ${name} ALLOW_CONNECTIONS ${allowed}`);
          await allow(false);
          return () => allow(true);
        },
      };
    },
    async remove() {
      await stop();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
