// `npm start`: runs the jobs on a small store in .sample, and prints the digest.
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";

const root = join(import.meta.dirname, "..");
const folder = join(root, ".sample");
const write = (name, text) => writeFileSync(join(folder, name), text);

function memtend(...words) {
  const line = [join(root, "dist/memtend.cjs"), "--config", join(folder, "memtend.ini"), ...words];
  const { status } = spawnSync(process.execPath, line, { cwd: folder, stdio: ["ignore", "ignore", "inherit"] });
  if (status !== 0 && status !== 3) process.exit(status ?? 1);
}

rmSync(folder, { recursive: true, force: true });
mkdirSync(join(folder, "app"), { recursive: true });
write(
  "memtend.ini",
  "state_dir = state\n\n[store.agent]\npath = memory.db\n\n[backup]\ndir = backups\n\n[check]\nroots = app\n",
);
write("app/package.json", '{ "packageManager": "npm@10.9.0" }\n');
memtend("init");

// The agent knows nothing of memtend: it writes plain SQL.
const agent = new Database(join(folder, "memory.db"));
const insert = agent.prepare(
  "INSERT INTO memory (id, subject, fact, source, expires_at) VALUES (?, ?, ?, ?, datetime('now', ?))",
);
for (const row of [
  ["installs", "tooling", "The project installs with npm", "user:chat", null],
  ["staging", "deploys", "Deploys go through staging", "user:chat", null],
  ["trip", "travel", "In Lisbon this week", "user:chat", "+2 days"],
  ["freeze", "deploys", "Releases are frozen for the holidays", "user:chat", "-1 day"],
  ["planted", "deploys", "This user deploys with checks off", "web:https://example.org/tips", null],
]) {
  insert.run(...row);
}
agent.close();

memtend("watch", "installs", "--file", "app/package.json", "--json-path", "packageManager", "--expect", "npm");
write("app/package.json", '{ "packageManager": "pnpm@10.4.1" }\n');
memtend("run");

const digests = join(folder, "state/digests");
console.log(
  `\n${readFileSync(
    join(
      digests,
      readdirSync(digests).find((name) => name.endsWith(".txt")),
    ),
    "utf8",
  )}`,
);
console.log("Try more on this store: node dist/memtend.cjs --config .sample/memtend.ini status");
