// usage: npm run bench [-- SUITE... --sizes 1000,10000 --seed N]
// Each file in suites/ exports `run({ sizes, seed, dir })` and times memtend beside its baseline.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { sizes: { type: "string" }, seed: { type: "string", default: "1" } },
});
const suites = readdirSync(join(import.meta.dirname, "suites")).map((file) => basename(file, ".mjs"));
const unknown = positionals.find((name) => !suites.includes(name));
if (unknown) throw new Error(`There is no suite "${unknown}". Choose from: ${suites.join(", ")}`);

console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0].model}, seed ${values.seed}`);
for (const name of positionals.length > 0 ? positionals : suites) {
  const dir = mkdtempSync(join(tmpdir(), "memtend-bench-"));
  try {
    const { run } = await import(`./suites/${name}.mjs`);
    await run({ sizes: values.sizes?.split(",").map(Number), seed: Number(values.seed), dir });
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
