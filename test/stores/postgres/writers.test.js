import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { startSmtp } from "../../support/mail.js";
import { postgresBin } from "../../support/postgres.js";
import { postgresSite, usePostgres } from "../../support/postgres-site.js";
import { root } from "../../support/site.js";

const WRITERS = ["a", "b", "c", "d"];
const ROUNDS = 30;

describe.skipIf(!postgresBin())("with four processes writing and the server restarted midway", () => {
  const postgres = usePostgres();

  test("every change is in a digest, and no live fact is removed", async () => {
    const smtp = await startSmtp();
    const { agent, memtend, mirror } = await postgresSite(postgres, { ini: smtp.ini });
    const seed = (kind, expiry) =>
      agent.query(
        `INSERT INTO memory (id, subject, fact, source, created_at, expires_at)
         SELECT id, id, 'Known as ' || id, 'user:chat', '2020-01-01', ${expiry}
         FROM unnest($1::text[]) AS name, generate_series(0, ${ROUNDS - 1}) AS n, concat(name, '-${kind}-', n) AS id
         WHERE '${kind}' = 'old' OR n % 6 = 5`,
        [WRITERS],
      );
    await seed("old", "NULL");
    const live = new Set(await agent.live());
    await seed("due", "now() + n * interval '350 ms'");
    expect(await memtend("init")).toExitWith(0);

    const changes = [];
    const settings = {
      host: "127.0.0.1",
      port: postgres.port,
      user: "postgres",
      password: postgres.password,
      database: agent.name,
    };
    const writers = WRITERS.map((name) => {
      const line = [join(root, "test/support/postgres-writer.mjs"), JSON.stringify(settings), name, ROUNDS];
      const child = spawn(process.execPath, line, { stdio: ["ignore", "pipe", "inherit"] });
      onTestFinished(() => void child.kill());
      createInterface({ input: child.stdout }).on("line", (change) => changes.push(JSON.parse(change)));
      return once(child, "close");
    });
    let writing = true;
    const nights = ["prune", "digest"].map(async (job) => {
      while (writing) await memtend(job);
    });
    while (changes.length < (WRITERS.length * ROUNDS) / 2) await sleep(20);
    await postgres.stop();
    await sleep(500);
    await postgres.start();
    expect(await Promise.all(writers)).toEqual(WRITERS.map(() => [0, null]));
    writing = false;
    await Promise.all(nights);
    for (const job of ["prune", "digest"]) expect(await memtend(job)).toExitWith(0);

    const told = smtp.mails.map(({ text }) => text.replace(/\s+/g, " ")).join(" ");
    expect(changes).toHaveLength(WRITERS.length * ROUNDS);
    expect(changes.filter((change) => !new RegExp(`${change.told}(?!\\d)`).test(told))).toEqual([]);
    for (const change of changes) {
      live.delete(change.gone);
      if (change.live) live.add(change.live);
    }
    expect((await agent.live()).toSorted()).toEqual([...live].toSorted());
    expect(await mirror("SELECT id FROM live_memory ORDER BY id")).toEqual([...live].toSorted());
    expect(await agent.column("SELECT id FROM memory WHERE expires_at < now()")).toEqual([]);
  });
});
