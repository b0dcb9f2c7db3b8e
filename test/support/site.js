import { spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import Database from "better-sqlite3";
import { onTestFinished } from "vitest";
import { sqlBlock } from "../../src/base/sql-files.js";
import { DAY, stamp } from "../../src/base/time.js";

export const root = join(import.meta.dirname, "../..");

/** A path in the data folder beside the checkout; undefined where that is absent, and the test must skip. */
export function shared(path) {
  const file = join(root, "../shared", path);
  if (existsSync(file)) return file;
  console.warn(`../shared/${path} is absent: skipping the tests that need it`);
}

/** A stamp this many days from now. */
export const inDays = (days) => stamp(Date.now() + days * DAY);

export function scratchFolder() {
  const dir = mkdtempSync(join(tmpdir(), "memtend-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** Runs a program to its end. The promise has the `child`, for tests that kill it. */
export function run(program, args, { input = "", env = {}, ...options } = {}) {
  const child = spawn(program, args, { ...options, env: { ...process.env, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  const ended = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => {
      resolve({ code, signal, ...output, json: () => JSON.parse(output.stdout) });
    });
  });
  return Object.assign(ended, { child });
}

/** An agent: a connection that knows only plain SQL. */
export function connectAgent(path) {
  const db = new Database(path);
  db.pragma("foreign_keys = OFF");
  onTestFinished(() => db.close());
  let written = 0;
  const column = (sql, ...values) =>
    db
      .prepare(sql)
      .pluck()
      .all(...values);
  return {
    db,
    column,
    exec: (sql) => db.exec(sql),
    all: (sql, ...values) => db.prepare(sql).all(...values),
    insert(fields = {}) {
      written++;
      const row = { id: `m${written}`, subject: "notes", fact: `Fact ${written}`, source: "user:chat", ...fields };
      const names = Object.keys(row);
      db.prepare(`INSERT INTO memory (${names}) VALUES (${names.map((name) => `:${name}`)})`).run(row);
      return row.id;
    },
    ids: () => column("SELECT id FROM memory ORDER BY id"),
    live: () => column("SELECT id FROM live_memory ORDER BY id"),
    trash: () => column("SELECT id FROM memtend_trash ORDER BY id"),
  };
}

/**
 * A folder with a plain store "agent", a config, and an agent connected. `ini` is appended to the config, right after
 * the store's section; `schema` replaces the plain schema.
 */
export function createSite({ ini = "", schema } = {}) {
  const dir = scratchFolder();
  const path = join(dir, "store/memory.db");
  const config = join(dir, "memtend.ini");
  const write = (name, content) => {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
    return join(dir, name);
  };
  const configure = (text) =>
    write(
      "memtend.ini",
      `state_dir = state\n[backup]\ndir = backups\n[store.agent]\npath = store/memory.db\n${text}\n`,
    );
  configure(ini);
  mkdirSync(dirname(path));
  const agent = connectAgent(path);
  agent.exec(schema ?? `${sqlBlock("plain.sql", "table")}${sqlBlock("plain.sql", "view")}`);

  /** Runs a built entry point. `days` moves its clock, with faketime. */
  const start = (entry, args = [], { days, env, ...options } = {}) => {
    const line = [process.execPath, join(root, "dist", `${entry}.cjs`), ...args];
    const [program, ...rest] = days ? ["faketime", "-f", `${days > 0 ? "+" : ""}${days}d`, ...line] : line;
    return run(program, rest, { cwd: dir, ...options, env: { MEMTEND_CONFIG: config, HOME: dir, ...env } });
  };
  /** `memtend("undo", "m1")`; a last argument that is an object holds options for `start`. */
  const memtend = (...args) => {
    const options = typeof args.at(-1) === "object" ? args.pop() : {};
    return start("memtend", args, options);
  };
  return {
    dir,
    path,
    config,
    state: join(dir, "state"),
    backups: join(dir, "backups"),
    agent,
    write,
    configure,
    start,
    memtend,
  };
}
