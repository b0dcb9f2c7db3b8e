// Calls whose time must not depend on the size of the store.
import { join } from "node:path";
import { openMemory } from "../../../dist/index.js";
import { medianTime, ms, ratio, table } from "../measure.mjs";
import { adoptedSite } from "../stores.mjs";

const RUNS = 101;

async function measure(site) {
  const memory = await openMemory({ config: site.config });
  // A subject and words that the store has, so that each lookup meets as many neighbours as the store has.
  const [model] = (await memory.review()).items;
  const draft = (id) => ({ id, subject: model.subject, fact: `${model.fact} ${id}`, source: "user:chat" });
  const calls = {
    add: (n) => memory.add(draft(`added${n}`)),
    replace: (n) => memory.replace(`added${n}`, draft(`next${n}`)),
    confirm: (n) => memory.confirm(`next${n}`),
    forget: (n) => memory.forget(`next${n}`),
    undo: (n) => memory.undo(`next${n}`),
    "review queue": () => memory.review(),
    prompt: () => memory.prompt(),
  };
  const times = {};
  for (const [name, call] of Object.entries(calls)) times[name] = await medianTime(RUNS, call);
  await memory.close();
  return times;
}

export async function run({ sizes = [10_000, 1_000_000], seed, dir }) {
  const results = [];
  for (const size of sizes) results.push(await measure(adoptedSite(join(dir, "site"), "daily", size, seed)));
  const rows = Object.keys(results[0]).map((call) => ({
    call,
    ...Object.fromEntries(results.map((times, n) => [`${sizes[n]} facts`, ms(times[call])])),
    "largest / smallest": ratio(results.at(-1)[call], results[0][call]),
  }));
  table("Through the library, as the store grows (medians)", rows);
}
