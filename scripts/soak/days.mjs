// Takes one store through the workload, day by day.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DAY, timeOf } from "./calendar.mjs";
import { filesUnder } from "./machine.mjs";
import { SECRET, seeded } from "./workload.mjs";

const JOBS = ["backup", "check", "prune", "digest"];

export async function liveThrough(way, troubles, seed) {
  const { machine, workload, ledger, world } = way;
  const random = seeded(seed);
  const durations = {};
  const sizes = [];
  let kills = 0;

  const changeWorld = (time) => {
    for (const office of workload.offices) writeFileSync(join(world, office.file), `${office.holderAt(time)}\n`);
  };

  async function runJob(job, kill) {
    const began = performance.now();
    const killAfter = kill ? Math.ceil(durations[job] * (0.4 + 0.5 * random())) : undefined;
    const result = await machine.run(way.jobs[job](), { killAfter });
    if (result.killed) kills++;
    else if (result.ok) durations[job] = Math.min(durations[job] ?? DAY, performance.now() - began);
    return way.after(job, result);
  }

  /** The timers; then, at eight, a person frees the disk and runs again whatever has failed. */
  async function night(day, has) {
    const failed = [];
    await machine.setMailUp(!has("outage"));
    machine.setDiskFull(has("full"));
    machine.time = timeOf(day + (has("jump") ? 365 : 0));
    for (const job of Object.keys(way.jobs)) {
      if (job === "digest") machine.time = timeOf(day + (has("jump") ? 365 : 0), 7);
      const kill = has("kill") && job === JOBS[troubles.kill.indexOf(day) % JOBS.length];
      if (!(await runJob(job, kill))) failed.push(job);
    }
    machine.time = timeOf(day, 8);
    machine.setDiskFull(false);
    for (const job of has("outage") ? [] : failed) await runJob(job);
    for (const mail of machine.inbox.splice(0)) ledger.read(mail);
  }

  mkdirSync(world);
  changeWorld(timeOf(0));
  machine.time = timeOf(-1, 12);
  await machine.setMailUp(true);
  await way.start();
  let reviewed = 0;
  for (const [day, actions] of workload.days.entries()) {
    const has = (trouble) => troubles[trouble].includes(day);
    if (!has("off")) {
      await night(day, has);
      await way.tryBackups(false);
      if (has("erase")) await way.erase(workload.secret);
      if (day - reviewed >= 7 && !has("restore")) {
        await way.review();
        reviewed = day - (day % 7);
      }
      machine.time = timeOf(day, 10);
      const early = has("restore") ? actions.slice(0, 2) : [];
      if (has("restore")) {
        await way.act(early);
        await way.sql(`DELETE FROM memory WHERE rowid % 2 AND created_at < datetime('now', '-1 day')`);
        await way.restore(early.map(({ fact }) => fact));
      }
      await way.act(actions.slice(early.length));
      machine.time = timeOf(day, 18);
      ledger.observe(day, machine.time, await way.served());
      sizes.push({ store: way.size("memory.db"), state: way.size("state/"), backups: way.size("backups/") });
    }
    changeWorld(timeOf(day, 12));
  }
  await night(workload.days.length, () => false);
  await way.tryBackups(true);
  return {
    title: way.constructor.title,
    ledger,
    kills,
    sizes,
    restores: way.restores,
    holdingErased: filesUnder(machine.disk).filter((file) => readFileSync(file).includes(SECRET)),
  };
}
