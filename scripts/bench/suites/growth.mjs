// Calls whose time must not depend on the size of the store.
import { join } from "node:path";
import { openMemory } from "../../../dist/index.js";
import { execute, median, ms, ratio, table, time } from "../measure.mjs";
import { adoptedSite } from "../stores.mjs";

const RUNS = 101;

async function callsOn(site) {
  const memory = await openMemory({ config: site.config });
  // A subject and words that the store has, so that each lookup meets as many neighbours as the store has.
  const [model] = (await memory.review()).items;
  const draft = (id) => ({ id, subject: model.subject, fact: `${model.fact} ${id}`, source: "user:chat" });
  return {
    add: (n) => memory.add(draft(`added${n}`)),
    replace: (n) => memory.replace(`added${n}`, draft(`next${n}`)),
    confirm: (n) => memory.confirm(`next${n}`),
    forget: (n) => memory.forget(`next${n}`),
    undo: (n) => memory.undo(`next${n}`),
    "review queue": () => memory.review(),
    prompt: () => memory.prompt(),
    close: () => memory.close(),
  };
}

export async function run({ sizes = [10_000, 1_000_000], seed, dir }) {
  const stores = [];
  for (const size of sizes) stores.push(await callsOn(adoptedSite(join(dir, `${size}`), "daily", size, seed)));
  execute(["sync"]);
  const rows = [];
  for (const call of Object.keys(stores[0]).filter((name) => name !== "close")) {
    // The stores take turns, since most of a write is the disk's flush, and that varies by the minute.
    const times = stores.map(() => []);
    for (let n = 0; n < RUNS; n++) {
      for (const [index, calls] of stores.entries()) times[index].push(await time(() => calls[call](n)));
    }
    const medians = times.map(median);
    rows.push({
      call,
      ...Object.fromEntries(medians.map((took, index) => [`${sizes[index]} facts`, ms(took)])),
      "largest / smallest": ratio(medians.at(-1), medians[0]),
    });
  }
  for (const { close } of stores) await close();
  table("Through the library, as the store grows (medians)", rows);
}
