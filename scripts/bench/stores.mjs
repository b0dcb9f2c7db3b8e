import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { entry, execute, root } from "./measure.mjs";

/** The plain recipe and its store generator, which lie beside the checkout. */
export const baseline = join(root, "../shared/baseline");

const shares = { backlog: [], daily: ["--expired", "0.002", "--replaced", "0.001"] };

/** A generated plain store, "backlog" or "daily". It is cached for half a day, since its dates are relative. */
function generated(kind, rows, seed) {
  if (!existsSync(baseline)) throw new Error("This suite needs the plain recipe in ../shared/baseline.");
  const folder = join(tmpdir(), "memtend-bench-stores");
  const file = join(folder, `${kind}-${rows}-${seed}.db`);
  if (!existsSync(file) || Date.now() - statSync(file).mtimeMs > 12 * 3600_000) {
    mkdirSync(folder, { recursive: true });
    const partial = `${file}.${process.pid}`;
    execFileSync("python3", [join(baseline, "make-store"), partial, `${rows}`, "--seed", `${seed}`, ...shares[kind]]);
    renameSync(partial, file);
  }
  return file;
}

/** A fresh folder with a copy of a generated store and a config for it. */
export function plainSite(folder, kind, rows, seed, ini = "") {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const site = { folder, db: join(folder, "memory.db"), config: join(folder, "memtend.ini") };
  copyFileSync(generated(kind, rows, seed), site.db);
  writeFileSync(site.config, `state_dir = state\n[backup]\ndir = backups\n[store.agent]\npath = memory.db\n${ini}\n`);
  return site;
}

export function adoptedSite(...args) {
  const site = plainSite(...args);
  execute(entry("memtend", "init", "--config", site.config));
  return site;
}
