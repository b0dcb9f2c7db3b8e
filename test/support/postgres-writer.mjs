// An agent that writes to PostgreSQL and outlasts a restart. It prints each change once it is committed.
// Arguments: pg's settings as JSON, its name, and how many changes it makes.
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

const [settings, name, rounds] = process.argv.slice(2);
const pool = new pg.Pool(JSON.parse(settings)).on("error", () => {});

/** Each statement is safe to repeat. The transaction stays open for a while, so that it commits after later ones. */
async function commit(sql, change, linger) {
  const query = () => pool.query(`BEGIN; ${sql}; SELECT pg_sleep(${linger}); COMMIT`);
  while (!(await query().catch((error) => (/^(22|23|42)/.test(error.code) ? Promise.reject(error) : false))))
    await sleep(50);
  console.log(JSON.stringify(change));
}

const insert = (id, fact, expiry = "NULL") =>
  `INSERT INTO memory (id, subject, fact, source, expires_at, created_at)
   VALUES ('${id}', '${id}', '${fact}', 'user:chat', ${expiry}, '2020-01-01') ON CONFLICT DO NOTHING`;

for (let round = 0; round < rounds; round++) {
  const [old, id] = [`${name}-old-${round}`, `${name}-new-${round}`];
  const fact = `Written by ${id}.`;
  const changes = [
    [insert(id, fact), { told: fact, live: id }],
    [`UPDATE memory SET fact = '${fact}' WHERE id = '${old}'`, { told: fact }],
    [
      `${insert(id, fact)}; UPDATE memory SET superseded_by = '${id}' WHERE id = '${old}'`,
      { told: fact, live: id, gone: old },
    ],
    [insert(id, fact, "now() - interval '1 hour'"), { told: fact }],
    [`DELETE FROM memory WHERE id = '${old}'`, { told: `id ${old}`, gone: old }],
    // It races prune: the fact has expired, and is renewed unless it has gone.
    [
      `${insert(`${name}-due-${round}`, fact)}; UPDATE memory SET expires_at = NULL, fact = '${fact}' WHERE id = '${name}-due-${round}'`,
      { told: fact, live: `${name}-due-${round}` },
    ],
  ];
  await commit(...changes[round % changes.length], (round % 4) * 0.25);
}
await pool.end();
