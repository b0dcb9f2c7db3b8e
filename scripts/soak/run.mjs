// usage: npm run soak [-- --days 365 --seed 1 --plot FILE.svg]
// It runs under `unshare`, so that it may mount its small disks. Needs faketime and sqlite3.
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { table } from "../bench/measure.mjs";
import { baseline } from "../bench/stores.mjs";
import { troubles as troublesIn } from "./calendar.mjs";
import { liveThrough } from "./days.mjs";
import { Machine } from "./machine.mjs";
import { plot } from "./plot.mjs";
import { Recipe } from "./recipe.mjs";
import { Tended } from "./tended.mjs";
import { Unkept } from "./unkept.mjs";
import { Workload } from "./workload.mjs";

const option = (fallback) => ({ type: "string", default: fallback });
const { values } = parseArgs({ options: { days: option("365"), seed: option("1"), plot: { type: "string" } } });
const [days, seed] = [values.days, values.seed].map(Number);
if (!(days >= 30 && days <= 365 && seed >= 1)) throw new Error("Give --days from 30 to 365, and a --seed from 1.");
if (!existsSync(baseline)) console.warn("../shared/baseline is absent: skipping the plain recipe");

const troubles = troublesIn(days);
const dir = mkdtempSync(join(tmpdir(), "memtend-soak-"));
const results = await Promise.all(
  [Unkept, ...(existsSync(baseline) ? [Recipe] : []), Tended].map(async (Way) => {
    const machine = new Machine(join(dir, Way.name));
    const way = new Way(machine, new Workload(days, seed, troubles), join(dir, `${Way.name}-world`));
    return liveThrough(way, troubles, seed).finally(() => machine.close());
  }),
);
rmSync(dir, { recursive: true });

const broken = ({ restores }) => [...restores].filter(([, whole]) => !whole).map(([name]) => name);
const growth = (part) => (result) =>
  [0, 0.5, 1].map((at) => (result.sizes[Math.floor(at * (result.sizes.length - 1))][part] / 1e6).toFixed(2)).join(", ");
const measures = {
  "Days that wrong facts were served, summed over facts": ({ ledger }) =>
    [...ledger.wrong.values()].reduce((sum, count) => sum + count),
  "Most days in a row for one watched fact": ({ ledger }) => ledger.longestWatched,
  "Days that true facts were not served, summed": ({ ledger }) => ledger.missed,
  "True facts lost": ({ ledger }) => ledger.lost.length,
  "Changes never reported": ({ ledger }) => ledger.untold.length,
  "Backups that don't restore": (result) => `${broken(result).length} of ${result.restores.size}`,
  "Files that still hold the erased text": ({ holdingErased }) => holdingErased.length,
  "Jobs killed": ({ kills }) => kills,
  "Store in MB: start, middle, end": growth("store"),
  "State in MB": growth("state"),
  "Backups in MB": growth("backups"),
};
table(
  `${days} simulated days, seed ${seed}`,
  Object.entries(measures).map(([measure, of]) => ({
    measure,
    ...Object.fromEntries(results.map((result) => [result.title, of(result).toLocaleString("en")])),
  })),
);
if (values.plot) writeFileSync(values.plot, plot(results, days));

const ours = results.at(-1);
const faults = {
  "True facts were lost": ours.ledger.lost,
  "Changes were never reported": ours.ledger.untold,
  "Backups did not restore": broken(ours),
  "Erased text remains": ours.holdingErased,
  "A watched fact was wrong for days": [ours.ledger.longestWatched].filter((run) => run > 1),
  // The search index is part of the state, and follows the store.
  "The state outgrew the store by over 1 MB": ours.sizes.filter(({ state, store }) => state > store + 1e6).slice(0, 1),
};
for (const [fault, cases] of Object.entries(faults).filter(([, cases]) => cases.length > 0)) {
  console.error(`${fault}: ${JSON.stringify(cases)}`);
  process.exitCode = 1;
}
