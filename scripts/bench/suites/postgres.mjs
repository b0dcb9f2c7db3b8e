// The first run on a table in PostgreSQL, and an ordinary night, while an agent writes to it.
import { spawn } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { postgresBin, startPostgres } from "../../../test/support/postgres.js";
import { execute, ms, root, table, time } from "../measure.mjs";
import { timer } from "../recipe.mjs";

const jobs = ["backup", "prune", "digest"];

/** A tenth of the facts have an expiry, 2% have expired, and 3% were replaced. */
const fill = (size, seed) => `
  SELECT setseed(1.0 / ${seed + 1});
  INSERT INTO memory (id, subject, fact, source, created_at, confirmed_at, expires_at, superseded_by)
  SELECT 'm' || n, 'topic ' || n % 5000, format('The service %s runs version %s in region %s', left(md5(n::text), 8), n % 97, n % 13),
    'user:chat', at, at, CASE WHEN share < 0.1 THEN now() + (share - 0.02) * interval '3000 days' END,
    CASE WHEN n % 33 = 0 AND n < ${size} THEN 'm' || n + 1 END
  FROM (SELECT n, random() AS share, now() - (2 + random() * 300) * interval '1 day' AS at FROM generate_series(1, ${size}) AS n) AS made`;

/** 0.3% of the facts expire, as many are new, and the agent deletes one, which makes memtend compare every row. */
const liveOneDay = `
  UPDATE memory SET expires_at = now() - interval '1 hour' WHERE superseded_by IS NULL AND random() < 0.003;
  INSERT INTO memory (id, subject, fact, source) SELECT 'd' || id, subject, fact || ' now', source FROM memory WHERE random() < 0.003;
  DELETE FROM memory WHERE id = (SELECT max(id) FROM memory WHERE id LIKE 'm%' AND expires_at IS NULL)`;

/** Runs the jobs beside a writer. */
async function night(site, settings, size) {
  const line = [join(root, "scripts/bench/postgres-writer.mjs"), JSON.stringify(settings)];
  const writer = spawn(process.execPath, line, { stdio: ["pipe", "pipe", "inherit"] });
  const said = createInterface({ input: writer.stdout })[Symbol.asyncIterator]();
  await said.next();
  const times = [];
  let heap = 0;
  let cpu = 0;
  try {
    for (const job of jobs) {
      const command = timer(job, site, size).toSpliced(1, 0, "--require", join(root, "scripts/bench/heap.cjs"));
      const work = () => {
        const [, peak, used] = /peak heap (\d+)\ncpu (\d+)/.exec(execute(command).stderr);
        heap = Math.max(heap, peak);
        cpu += Number(used);
      };
      times.push(await time(work));
    }
  } finally {
    writer.stdin.end();
  }
  return { times, heap, cpu, longest: Number((await said.next()).value) };
}

export async function run({ sizes = [1e5, 1e6], seed, dir }) {
  if (!postgresBin()) return;
  const postgres = await startPostgres();
  const rows = [];
  try {
    for (const size of sizes) {
      const database = await postgres.createDatabase();
      const folder = join(dir, `${size}`);
      const site = { config: join(folder, "memtend.ini") };
      mkdirSync(folder);
      const keys = `url = ${database.url}\npassword_file = ${postgres.passwordFile}\npostgres_bin = ${postgres.bin}`;
      writeFileSync(
        site.config,
        `state_dir = state\n[backup]\ndir = backups\n[store.agent]\nkind = postgres\nwrite = true\n${keys}\n`,
      );
      await database.query(readFileSync(join(root, "sql/postgres.sql"), "utf8").split("-- name: objects")[0]);
      // The keys are known to be right, and checking them would take longer than the bench.
      await database.query(`SET session_replication_role = replica; ${fill(size, seed)}; ANALYZE memory`);
      const settings = {
        host: "127.0.0.1",
        port: postgres.port,
        user: "postgres",
        password: postgres.password,
        database: database.name,
      };

      for (const run of ["first", "nightly"]) {
        if (run === "nightly") await database.query(liveOneDay);
        const { times, heap, cpu, longest } = await night(site, settings, size);
        const total = times.reduce((sum, each) => sum + each);
        const [{ left }] = await database.query(
          `SELECT count(*) AS left FROM memory AS m WHERE expires_at < now() - interval '30 minutes'
           AND NOT EXISTS (SELECT FROM memory WHERE superseded_by = m.id)`,
        );
        rows.push({
          facts: size,
          run,
          ...Object.fromEntries(jobs.map((job, at) => [job, ms(times[at])])),
          total: ms(total),
          "per 1,000 facts": ms((total / size) * 1000),
          "of that, memtend's CPU": ms((cpu / size) * 1000),
          "peak heap": `${Math.round(heap / 2 ** 20)} MB`,
          "longest write": ms(longest),
          "left by prune, as the agent wrote to them": left,
        });
      }
      rmSync(folder, { recursive: true });
    }
  } finally {
    await postgres.remove();
  }
  table("PostgreSQL on loopback, with an agent writing (the first backup also makes the mirror)", rows);
}
