import { closeSync, cpSync, mkdirSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished } from "vitest";
import { backup, init, loadConfig, verifyBackups } from "../../src/index.js";
import { createSite, root, run, scratchFolder } from "./site.js";

/** An adopted site, with the library at hand in this process. */
export async function adoptedSite({ before, ...options } = {}) {
  const site = createSite(options);
  site.agent.db.transaction(() => before?.(site.agent))();
  const loaded = () => loadConfig({ config: site.config });
  await init(loaded());
  return {
    ...site,
    loaded,
    /** Takes an ordinary backup, and returns its name and folder. */
    async backUp(settings) {
      const { exitCode, lines, report } = await backup(loaded(), settings);
      expect([0, 3], lines.join("\n")).toContain(exitCode);
      return report;
    },
    faults: async () => (await verifyBackups(loaded())).flatMap(({ faults }) => faults),
  };
}

/** Reads a file through a connection of its own. */
export function query(path, sql) {
  const db = new Database(path, { fileMustExist: true });
  try {
    return db.prepare(sql).all();
  } finally {
    db.close();
  }
}

export const factsIn = (path) => query(path, "SELECT * FROM memory ORDER BY id");
export const idsIn = (path, table = "memory") => query(path, `SELECT id FROM ${table} ORDER BY id`).map(({ id }) => id);
export const integrityOf = (path) => query(path, "PRAGMA integrity_check")[0].integrity_check;

/** The files under a site that hold a text, as another process sees them. */
export async function grep(site, text) {
  const { code, stdout } = await run("grep", ["-railF", "--", text, site.dir]);
  expect(code).toBeLessThan(2);
  return stdout.split("\n").filter(Boolean);
}

export function flipBit(path, position) {
  const file = openSync(path, "r+");
  const byte = Buffer.alloc(1);
  readSync(file, byte, 0, 1, position);
  writeSync(file, Buffer.of(byte[0] ^ 4), 0, 1, position);
  closeSync(file);
}

/** Closes the site's agent. The function returned puts the whole site back as it is now. */
export function freeze(site) {
  site.agent.db.close();
  const template = scratchFolder();
  cpSync(site.dir, template, { recursive: true });
  return () => {
    rmSync(site.dir, { recursive: true });
    mkdirSync(site.dir);
    cpSync(template, site.dir, { recursive: true });
  };
}

/** Calls the library in a process of its own, which spends less of its life loading than the command line does. */
export function startCall(site, name, options) {
  const script = `const library = await import(process.argv[1]);
    await library.${name}(library.loadConfig({ config: process.argv[2] }), ${JSON.stringify(options)});`;
  return run(process.execPath, ["--input-type=module", "-e", script, join(root, "dist/index.js"), site.config]);
}

/**
 * An agent in a process of its own that runs `write` (with `:n` counting up) and `read` in turn. `stop()` gives the
 * number of its writes and the different values that it read; a failed statement fails the test.
 */
export async function startWriter(path, { write, read = "SELECT 0" }) {
  const script = `const [path, write, read] = process.argv.slice(1);
    const db = new (require("better-sqlite3"))(path, { timeout: 30000 });
    const seen = new Set();
    let n = 0;
    setInterval(() => {
      db.prepare(write).run({ n: BigInt(++n) });
      seen.add(db.prepare(read).pluck().get());
      if (n === 1) console.error("writing");
    }, 3);
    process.on("SIGTERM", () => setTimeout(() => process.exit(console.log(JSON.stringify({ written: n, seen: [...seen] }))), 50));`;
  const running = run(process.execPath, ["-e", script, path, write, read], { cwd: root });
  onTestFinished(() => running.child.kill("SIGKILL"));
  await new Promise((resolve) => running.child.stderr.once("data", resolve));
  return {
    async stop() {
      running.child.kill("SIGTERM");
      const result = await running;
      expect(result).toExitWith(0);
      return result.json();
    },
  };
}

export const NEW_FACT =
  "INSERT INTO memory (id, subject, fact, source) VALUES ('w' || :n, 'work', 'Step ' || :n, 'agent:a')";
