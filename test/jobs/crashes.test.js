import { cpSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { loadConfig, verifyBackups } from "../../src/index.js";
import { killAtSeededPoints } from "../support/kill.js";
import { startSmtp } from "../support/mail.js";
import { createSite, inDays, root, run, scratchFolder } from "../support/site.js";

const NEWS = ["Deploys go through staging", "The office moves in May"];

/**
 * A store with work for every job: facts to prune, chains, news to mail, and watched facts. `reset` puts the whole
 * site back as it was, and `whole` checks what must hold after any crash.
 */
async function busySite({ adopted = true } = {}) {
  const smtp = await startSmtp();
  const site = createSite({ ini: `${smtp.ini}\n[check]\nroots = app` });
  const { agent } = site;
  site.write("app/version", "15.4\n");
  const old = { created_at: inDays(-300), confirmed_at: inDays(-300) };
  agent.db.transaction(() => {
    for (let n = 0; n < 800; n++) {
      agent.insert({ ...old, fact: `Ended ${n} ${"padding ".repeat(30)}`, expires_at: inDays(-1) });
      agent.insert({ ...old, superseded_by: agent.insert({ ...old, superseded_by: agent.insert(old) }) });
    }
    for (let n = 0; n < 20; n++) agent.insert({ ...old, id: `watched${n}`, fact: `Service ${n} runs Postgres 15` });
  })();
  if (adopted) {
    expect(await site.memtend("init")).toExitWith(0);
    const watched = Array.from({ length: 20 }, (_, n) => `watched${n}`);
    expect(await site.memtend("watch", ...watched, "--file", "app/version", "--expect", "15")).toExitWith(0);
    expect(await site.start("backup")).toExitWith(0);
  }
  for (const fact of NEWS) agent.insert({ fact });
  const facts = agent.column("SELECT fact FROM memory ORDER BY 1");
  const live = 800 + 20 + NEWS.length;
  agent.db.close();
  const template = scratchFolder();
  cpSync(site.dir, template, { recursive: true });
  const backupsBefore = adopted ? readdirSync(site.backups) : [];

  const read = (sql) => {
    const db = new Database(site.path);
    try {
      return db.prepare(sql).pluck().all();
    } finally {
      db.close();
    }
  };
  const has = (table) => read(`SELECT 1 FROM sqlite_schema WHERE name = '${table}'`).length > 0;
  return {
    site,
    reset() {
      rmSync(site.dir, { recursive: true });
      mkdirSync(site.dir);
      cpSync(template, site.dir, { recursive: true });
      smtp.mails.length = 0;
    },
    async whole() {
      expect(read("PRAGMA integrity_check")).toEqual(["ok"]);
      const trash = has("memtend_trash") ? "UNION ALL SELECT fact FROM memtend_trash" : "";
      expect(read(`SELECT fact FROM memory ${trash} ORDER BY 1`).join("\n") === facts.join("\n")).toBe(true);
      expect(read("SELECT count(*) FROM live_memory")).toEqual([live]);
      if (!adopted) return;
      const verdicts = await verifyBackups(loadConfig({ config: site.config }));
      expect(verdicts.flatMap(({ faults }) => faults)).toEqual([]);
      expect(verdicts.map(({ name }) => name)).toEqual(expect.arrayContaining(backupsBefore));
    },
    /** What each job has done, once a run of it has succeeded. */
    done: {
      prune: () => expect(read("SELECT count(*) FROM memory")).toEqual([live]),
      digest() {
        for (const fact of NEWS) expect(smtp.mails.map((mail) => mail.text).join("")).toContain(fact);
      },
      backup() {
        const names = readdirSync(site.backups);
        expect(names.length).toBeGreaterThan(backupsBefore.length);
        expect(names.filter((name) => !/^\d{4}-/.test(name))).toEqual([]);
      },
      check: () => expect(read("SELECT count(DISTINCT id) FROM memtend_log WHERE action = 'check'")).toEqual([20]),
    },
    smtp,
  };
}

async function recovers({ site, whole, done }, job) {
  await whole();
  expect(await site.start(job)).toExitWith(0);
  done[job]();
  await whole();
}

const cases = [
  ["backup", {}],
  ["check", {}],
  ["prune", {}],
  ["digest", {}],
  ["prune", { adopted: false }],
];

const mounts = (await run("unshare", ["-rm", "mount", "-t", "tmpfs", "none", "/mnt"]).catch(() => ({}))).code === 0;
if (!mounts) console.warn("no private mount can be made here: skipping the full-disk tests");

/** Runs a job with the site's folder on a small disk of its own that has only `kilobytes` free. */
function onFullDisk(site, job, kilobytes) {
  const script = `set -e; dir=$1 aside=$2 free=$3; shift 3
    cp -a "$dir/." "$aside"; mount -t tmpfs -o size=40m none "$dir"; cp -a "$aside/." "$dir"
    cat /dev/zero > "$dir/filler" 2> /dev/null || truncate -s "-$free"K "$dir/filler"
    code=0; "$@" || code=$?
    rm -rf "$dir/filler" "$aside"; cp -a "$dir" "$aside"; umount "$dir"; rm -rf "$dir"; mv "$aside" "$dir"; exit $code`;
  const command = [process.execPath, join(root, "dist", `${job}.cjs`), "--config", site.config];
  return run("unshare", ["-rm", "sh", "-c", script, "sh", site.dir, scratchFolder(), `${kilobytes}`, ...command]);
}

describe.each(cases)("%s %o", (job, options) => {
  test("killed at 100 points, it loses nothing, and its next run succeeds", { timeout: 900_000 }, async () => {
    const busy = await busySite(options);
    await killAtSeededPoints({
      arrange: busy.reset,
      start: () => busy.site.start(job),
      check: () => recovers(busy, job),
    });
  });

  test.runIf(mounts)("on a full disk, it says so, loses nothing, and its next run succeeds", async () => {
    const busy = await busySite(options);
    const codes = [];
    for (const kilobytes of [0, 16, 40, 64, 128, 400, 1000, 2000]) {
      busy.reset();
      const result = await onFullDisk(busy.site, job, kilobytes);
      codes.push(result.code);
      if (result.code !== 0) expect(result.stderr).toMatch(/disk/);
      await recovers(busy, job);
    }
    expect(codes[0]).toBe(1);
  });

  test("two runs at once are safe", async () => {
    const busy = await busySite(options);
    for (const result of await Promise.all([busy.site.start(job), busy.site.start(job)])) expect(result).toExitWith(0);
    busy.done[job]();
    await busy.whole();
    if (job === "digest") expect(busy.smtp.mails).toHaveLength(1);
  });
});

test("all jobs at once, on a plain store, are safe", async () => {
  const busy = await busySite({ adopted: false });
  const jobs = ["backup", "check", "prune", "digest"];
  for (const result of await Promise.all(jobs.map((job) => busy.site.start(job)))) expect(result).toExitWith(0);
  busy.done.prune();
  busy.done.digest();
  await busy.whole();
});
