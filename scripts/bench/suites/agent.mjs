// What the triggers and the view cost the agent's own SQL.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import Database from "better-sqlite3";
import { execute, median, ms, ratio, table, time } from "../measure.mjs";
import { adoptedSite, plainSite } from "../stores.mjs";

const REPEATS = 2000;

function workOn(path) {
  const db = new Database(path);
  const insert = db.prepare(
    "INSERT INTO memory (id, subject, fact, source) VALUES (?, 'bench', 'A fact of ordinary length, as an agent writes it', 'chat')",
  );
  const ids = db.prepare("SELECT id FROM memory ORDER BY random() LIMIT ?").pluck().all(REPEATS);
  const byId = db.prepare("SELECT * FROM live_memory WHERE id = ?");
  const bySubject = db.prepare("SELECT * FROM live_memory WHERE subject = (SELECT subject FROM memory WHERE id = ?)");
  const all = db.prepare("SELECT * FROM live_memory");
  const count = db.prepare("SELECT count(*) FROM live_memory");
  const repeat = (work) => async () =>
    (await time(() => {
      for (let n = 0; n < REPEATS; n++) work(n);
    })) / REPEATS;
  return {
    "read by id": repeat((n) => byId.get(ids[n % ids.length])),
    "read by subject": () => time(() => bySubject.all(ids[0])),
    "count all": () => time(() => count.get()),
    "read all": () =>
      time(() => {
        for (const _ of all.iterate());
      }),
    insert: repeat(() => insert.run(`m_${randomBytes(8).toString("hex")}`)),
  };
}

export async function run({ sizes = [1e3, 1e4, 1e5, 1e6], seed, dir }) {
  const rows = [];
  for (const size of sizes) {
    const sides = [
      adoptedSite(join(dir, "ours"), "backlog", size, seed),
      plainSite(join(dir, "plain"), "backlog", size, seed),
    ];
    execute(["sync"]);
    const work = sides.map(({ db }) => workOn(db));
    const row = { facts: size };
    for (const name of Object.keys(work[0])) {
      const times = [[], []];
      for (let round = 0; round < (name === "insert" ? 11 : 5); round++)
        for (const side of [0, 1]) times[side].push(await work[side][name]());
      row[name] = `${times.map(median).map(ms).join(" / ")} = ${ratio(...times.map(median))}`;
    }
    rows.push(row);
  }
  table("The agent's SQL through live_memory, and its prepared, autocommitted insert (memtend / plain, medians)", rows);
}
