// Installs memtend outside the checkout, from `npm pack` and from the last commit by a git URL, and uses it there.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const root = join(import.meta.dirname, "..");
const scratch = mkdtempSync(join(tmpdir(), "memtend-package-"));
const runIn = (cwd, program, ...words) => execFileSync(program, words, { cwd, encoding: "utf8", stdio: "pipe" });

const CONSUMER = `import { type Fact, openMemory } from "memtend";

const memory = await openMemory({ db: "memory.db" });
const facts: Fact[] = await memory.recall("which editor");
// @ts-expect-error A fact needs a source.
void (() => memory.add({ subject: "tools", fact: "Uses pnpm" }));
console.log(facts.map(({ fact }) => fact).join());
await memory.close();
`;

function runMainJob(folder, program) {
  const memtend = (...words) => runIn(folder, program, "--db", "memory.db", ...words);
  const facts = `INSERT INTO memory (id, subject, fact, source, expires_at) VALUES
    ('editor', 'tools', 'The editor is Helix', 'user:chat', NULL), ('trip', 'travel', 'Away', 'user:chat', '2020-01-01')`;
  runIn(folder, "sqlite3", "memory.db", `.read '${join(root, "sql/plain.sql")}'`, facts);
  memtend("run");
  memtend("verify");
  assert.equal(runIn(folder, "sqlite3", "memory.db", "SELECT id FROM memtend_trash"), "trip\n");
  assert.match(runIn(folder, "grep", "-rh", "Helix", "memory.db.memtend/digests"), /The editor is Helix/);
  assert.match(runIn(folder, program, "--get-yargs-completions", "memtend", "rest"), /^restore/m);
}

function project(name) {
  mkdirSync(join(scratch, name));
  writeFileSync(join(scratch, name, "package.json"), '{ "type": "module" }');
  return join(scratch, name);
}

try {
  const packed = project("packed");
  const tarball = runIn(root, "npm", "pack", "--silent", "--pack-destination", scratch).trim();
  runIn(packed, "npm", "install", join(scratch, tarball));
  runMainJob(packed, join(packed, "node_modules/.bin/memtend"));
  writeFileSync(join(packed, "consumer.ts"), CONSUMER);
  runIn(packed, join(root, "node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "consumer.ts");
  assert.equal(runIn(packed, process.execPath, "consumer.js"), "The editor is Helix\n");
  console.log("pass: installed from npm pack, it runs its jobs, and the library's types resolve");

  const cloned = project("cloned");
  runIn(cloned, "npm", "install", `git+file://${root}`);
  runMainJob(cloned, join(cloned, "node_modules/.bin/memtend"));
  console.log("pass: installed from a git URL, it runs its jobs");
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
