// The first prune of a neglected store, while an agent writes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { execute, median, ms, ratio, table, time } from "../measure.mjs";
import { recipe, timer } from "../recipe.mjs";
import { adoptedSite, plainSite } from "../stores.mjs";

async function besideAgent(db, command) {
  execute(["sync"]);
  const agent = spawn("python3", [join(import.meta.dirname, "../agent.py"), db], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  await once(agent.stdout, "data");
  const report = text(agent.stdout);
  const took = await time(() => execute(command));
  agent.stdin.end();
  return { took, ...JSON.parse(await report) };
}

export async function run({ sizes = [1e3, 1e4, 1e5, 1e6], seed, dir }) {
  const rows = [];
  for (const size of sizes) {
    const [theirs, ours] = [[], []];
    for (let round = 0; round < (size < 1e6 ? 5 : 3); round++) {
      const plain = plainSite(join(dir, "site"), "backlog", size, seed);
      theirs.push(await besideAgent(plain.db, recipe.prune(plain)));
      const site = adoptedSite(join(dir, "site"), "backlog", size, seed);
      ours.push(await besideAgent(site.db, timer("prune", site, size)));
    }
    const pair = (key) => [ours, theirs].map((runs) => median(runs.map((each) => each[key])));
    const compared = (key) => `${pair(key).map(ms).join(" / ")} = ${ratio(...pair(key))}`;
    rows.push({
      facts: size,
      time: compared("took"),
      "agent's longest wait": compared("wait"),
      "failed writes": [ours, theirs].map((runs) => runs.reduce((sum, each) => sum + each.failed, 0)).join(" / "),
      "largest WAL": pair("wal")
        .map((bytes) => `${Math.round(bytes / 1e6)} MB`)
        .join(" / "),
    });
  }
  table("Backlog prune (memtend / recipe, medians)", rows);
}
