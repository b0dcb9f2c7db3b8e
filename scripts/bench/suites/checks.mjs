import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { loadConfig, watch } from "../../../dist/index.js";
import { bareNode, entry, execute, median, ms, ratio, table, time } from "../measure.mjs";
import { adoptedSite } from "../stores.mjs";

const FACTS_PER_FILE = 10;

function writeFiles(folder, files, major) {
  mkdirSync(folder, { recursive: true });
  for (let file = 0; file < files; file++) {
    const versions = Array.from({ length: 60 }, (_, n) => [`package-${n}`, `${major + n}.${file}.0`]);
    const manifest = { name: `app-${file}`, dependencies: Object.fromEntries(versions) };
    writeFileSync(join(folder, `${file}.json`), JSON.stringify(manifest, null, 2));
  }
}

/** A mix of the three ways to watch; every fact has a watch that differs from all others. */
function optionsFor(n, file) {
  if (n < 6) return { jsonPath: `dependencies.package-${n}`, expect: `${100 + n}` };
  if (n < 8) return { pattern: `"package-${n}": "(\\d+)`, expect: `${100 + n}` };
  return { expect: `${100 + n}.${file}` };
}

export async function run({ sizes = [1000, 10_000], seed, dir }) {
  const rows = [];
  for (const size of sizes) {
    const site = adoptedSite(join(dir, "site"), "daily", Math.ceil(size * 1.2), seed, "[check]\nroots = app");
    const app = join(site.folder, "app");
    const files = Math.ceil(size / FACTS_PER_FILE);
    writeFiles(app, files, 100);
    const db = new Database(site.db);
    const ids = db.prepare("SELECT id FROM live_memory ORDER BY id LIMIT ?").pluck().all(size);
    const config = loadConfig({ config: site.config });
    for (const [index, id] of ids.entries()) {
      const file = index % files;
      await watch(config, [id], { file: join(app, `${file}.json`), ...optionsFor(Math.floor(index / files), file) });
    }

    const measure = async (work, runs, prepare, count) => {
      const times = [];
      for (let index = 0; index < runs; index++) {
        prepare();

        times.push(await time(() => execute(entry("check", "--config", site.config))));
        const done = db.prepare(count).pluck().get();
        if (done !== ids.length) throw new Error(`${work}: ${done} of ${ids.length} facts`);
      }
      const node = await bareNode();
      const took = median(times);
      rows.push({ facts: ids.length, files, work, check: ms(took), "node -e 0": ms(node), ratio: ratio(took, node) });
    };
    const age = () => db.exec("UPDATE memory SET confirmed_at = '2020-01-01 00:00:00'");
    await measure("all confirmed", 5, age, "SELECT count(*) FROM memory WHERE confirmed_at > '2021'");
    await measure(
      "all held",
      1,
      () => writeFiles(app, files, 900),
      "SELECT count(*) FROM memtend_hold WHERE reason = 'check'",
    );
    db.close();
  }
  table("check (the aim: 10,000 facts over 1,000 files in under 20x of a bare Node)", rows);
}
