// An ordinary night on a store that is looked after: backup, prune, digest.
import { join } from "node:path";
import Database from "better-sqlite3";
import { bareNode, entry, execute, median, ms, ratio, table, time } from "../measure.mjs";
import { recipe, timer } from "../recipe.mjs";
import { adoptedSite, plainSite } from "../stores.mjs";

const jobs = ["backup", "prune", "digest"];

/** A day's work: 0.3% of the facts expire, and as many are new. */
function liveOneDay({ db: path }, size, day) {
  const db = new Database(path);
  const share = Math.ceil(size * 0.003);
  db.exec(`
    UPDATE memory SET expires_at = datetime('now', '-1 hour')
    WHERE rowid IN (SELECT rowid FROM memory WHERE rowid % 331 = ${day} AND superseded_by IS NULL LIMIT ${share});
    INSERT INTO memory (id, subject, fact, source)
    SELECT 'd${day}_' || substr(id, -16), subject, fact, source FROM memory WHERE rowid % 331 = ${100 + day} LIMIT ${share}`);
  db.close();
  execute(["sync"]);
}

export async function run({ sizes = [1e3, 1e4, 1e5, 1e6], seed, dir }) {
  const floor = await bareNode();
  const rows = [];
  for (const size of sizes) {
    const plain = plainSite(join(dir, "plain"), "daily", size, seed);
    const site = adoptedSite(join(dir, "ours"), "daily", size, seed);
    // The first night is not an ordinary one: it has the weekly rehearsal and the weekly mail.
    const first = await time(() => execute(entry("memtend", "run", "--config", site.config)));
    const nights = [];
    for (let day = 0; day < (size < 1e6 ? 9 : 3); day++) {
      const night = { ours: {}, theirs: {} };
      liveOneDay(plain, size, day);
      for (const job of jobs)
        night.theirs[job] = await time(() => execute(recipe[job](plain, join(plain.folder, `${day}.db`))));
      liveOneDay(site, size, day);
      for (const job of jobs) night.ours[job] = await time(() => execute(timer(job, site, size)));
      nights.push(night);
    }
    const pair = (names) =>
      ["ours", "theirs"].map((side) =>
        median(nights.map((night) => names.reduce((sum, job) => sum + night[side][job], 0))),
      );
    rows.push({
      facts: size,
      ...Object.fromEntries(jobs.map((job) => [job, pair([job]).map(ms).join(" / ")])),
      night: `${pair(jobs).map(ms).join(" / ")} = ${ratio(...pair(jobs))}`,
      "each job / bare Node": jobs.map((job) => ratio(pair([job])[0], floor)).join(", "),
      "weekly night, by the CLI": ms(first),
    });
  }
  table(`A daily night (memtend / recipe, medians; bare Node takes ${ms(floor)})`, rows);
}
