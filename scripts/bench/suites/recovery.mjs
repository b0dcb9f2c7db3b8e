// Restore beside a backup of the same store, and erase with few and with all of the backups holding the fact.
import { rmSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { entry, execute, median, ms, ratio, table, time } from "../measure.mjs";
import { adoptedSite } from "../stores.mjs";

const RUNS = 3;
const BACKUPS = 10;

function sql(site, statements) {
  const db = new Database(site.db);
  db.exec(`PRAGMA foreign_keys = OFF; ${statements}`);
  db.close();
}

const memtend = (site, ...args) => execute(entry("memtend", ...args, "--config", site.config));

/** The median time of a command, with `arrange` run before each. */
async function timed(site, arrange, ...args) {
  const times = [];
  for (let index = 0; index < RUNS; index++) {
    arrange(index);
    execute(["sync"]);
    times.push(await time(() => memtend(site, ...args)));
  }
  return median(times);
}

async function restores(site) {
  // With a tombstone, a restore has to test every row against it.
  sql(site, "INSERT INTO memory (id, subject, fact, source) VALUES ('leak', 'leak', 'Not to be kept', 'user:a')");
  memtend(site, "erase", "leak", "--yes");
  memtend(site, "backup");
  const backup = await timed(site, () => {}, "backup");
  const mishaps = {
    "a day's changes": () =>
      sql(
        site,
        `INSERT INTO memory (id, subject, fact, source) SELECT 'new' || id, subject, fact, source FROM memory WHERE rowid % 331 = 0;
         DELETE FROM memory WHERE rowid % 331 = 1`,
      ),
    "every row deleted": () => sql(site, "DELETE FROM memory"),
    "the file deleted": () => rmSync(site.db),
  };
  const row = { backup: ms(backup) };
  for (const [name, mishap] of Object.entries(mishaps)) {
    const took = await timed(site, mishap, "restore", "--yes");
    row[name] = `${ms(took)} = ${ratio(took, backup)}`;
  }
  return row;
}

async function erasures(site) {
  const add = (name) =>
    sql(
      site,
      `INSERT INTO memory (id, subject, fact, source) VALUES ('${name}', 'leak', 'It is ${name}-marker', 'user:a')`,
    );
  // The backup from before adoption is the first.
  for (const name of ["old1", "old2"]) add(name);
  for (let taken = 2; taken < BACKUPS; taken++) memtend(site, "backup");
  for (const name of ["new1", "new2"]) add(name);
  memtend(site, "backup");
  const row = {};
  for (const [label, ...args] of [
    ["a recent fact, by id", "new1"],
    ["by text", "--matching", "new2-marker"],
    ["an old fact, by id", "old1"],
    ["by its text", "--matching", "old2-marker"],
  ]) {
    let receipt;
    const took = await time(() => {
      receipt = JSON.parse(memtend(site, "erase", ...args, "--yes", "--json").stdout);
    });
    if (!receipt.complete) throw new Error(`The erase of ${label} is incomplete.`);
    const rewritten = receipt.places.filter(({ place, result }) => place.startsWith("backup ") && result === "erased");
    row[label] = `${ms(took)}, ${rewritten.length} rewritten`;
  }
  return row;
}

export async function run({ sizes = [1e3, 1e4, 1e5], seed, dir }) {
  for (const [title, measure] of [
    ["Restore beside backup, by the CLI (medians)", restores],
    [`Erase with ${BACKUPS} backups, by the CLI (single runs)`, erasures],
  ]) {
    const rows = [];
    for (const size of sizes) {
      rows.push({ facts: size, ...(await measure(adoptedSite(join(dir, "site"), "daily", size, seed))) });
    }
    table(title, rows);
  }
}
