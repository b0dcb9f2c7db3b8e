import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { backupName } from "../../src/backups/catalog.js";
import { reasonsToKeep } from "../../src/backups/retention.js";
import { DAY, stamp } from "../../src/base/time.js";
import { loadConfig } from "../../src/index.js";
import { adoptedSite } from "../support/recovery.js";
import { createSite } from "../support/site.js";

const START = Date.parse("2030-01-01T03:00:00Z");

/** A folder of manifests, thinned after each backup as the job does it. */
function nights() {
  const config = loadConfig({ config: createSite().config });
  let backups = [];
  let sequence = 0;
  return {
    days: () => backups.map(({ day }) => day),
    backUp(day, label) {
      const time = START + day * DAY;
      const name = backupName(time + ++sequence, label);
      const folder = join(config.backup.dir, name);
      mkdirSync(folder, { recursive: true });
      const stores = { agent: { rows: 1, files: [] } };
      const manifest = {
        name,
        sequence,
        label,
        created_at: stamp(time),
        state_dir: config.state_dir,
        stores,
        files: [],
      };
      backups.unshift({ day, name, folder, manifest });
      const reasons = reasonsToKeep(config, backups, time);
      backups = backups.filter((backup) => reasons.get(backup.name).length > 0);
    },
  };
}

const dateOf = (day) => stamp(START + day * DAY).slice(5, 10);

test("a year of nights leaves 7 days, 4 weeks and 6 months", () => {
  const { backUp, days } = nights();
  for (let day = 0; day < 365; day++) backUp(day);
  expect(days().map(dateOf).join(" ")).toBe(
    "12-31 12-30 12-29 12-28 12-27 12-26 12-25 12-22 12-15 11-30 10-31 09-30 08-31 07-31",
  );
});

test("a labelled backup stays for 90 days", () => {
  const { backUp, days } = nights();
  backUp(0.5, "restore");
  for (let day = 1; day <= 90; day++) backUp(day);
  expect(days()).toContain(0.5);
  backUp(91);
  expect(days()).not.toContain(0.5);
});

test("one night with the clock a year ahead costs no backup, then or later", () => {
  const [steady, jumped] = [nights(), nights()];
  for (const each of [steady, jumped]) {
    each.backUp(0, "adoption");
    for (let day = 0; day < 60; day++) each.backUp(day);
  }
  jumped.backUp(60 + 365);
  expect(jumped.days()).toEqual([425, ...steady.days()]);
  for (let day = 61; day < 75; day++) for (const each of [steady, jumped]) each.backUp(day);
  expect(jumped.days()).toEqual(expect.arrayContaining(steady.days()));
});

test("whatever the clock does, the backup just taken stays", () => {
  const property = fc.property(fc.array(fc.integer({ min: -400, max: 800 }), { maxLength: 25 }), (clock) => {
    const { backUp, days } = nights();
    for (const day of clock) {
      backUp(day);
      expect(days()[0]).toBe(day);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 15 });
});

test("the job keeps every backup under a clock that is a year ahead, and restore then takes the last one taken", async () => {
  const site = await adoptedSite({ ini: "[backup]\nkeep_daily = 1\nkeep_weekly = 1\nkeep_monthly = 1" });
  await site.backUp();
  const before = readdirSync(site.backups);
  expect(await site.start("backup", [], { days: 365 })).toExitWith(0);
  expect(readdirSync(site.backups)).toEqual(expect.arrayContaining(before));
  const { name } = await site.backUp();
  expect((await site.memtend("restore", "--dry-run", "--json")).json()).toMatchObject([{ backup: name }]);
});
