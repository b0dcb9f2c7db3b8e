import { spawnSync } from "node:child_process";
import { join } from "node:path";

export const root = join(import.meta.dirname, "../..");

/** The command line of a built entry point. */
export const entry = (name, ...args) => [process.execPath, join(root, "dist", `${name}.cjs`), ...args];

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** Milliseconds that `work` takes. */
export async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median of `runs` timings. */
export async function medianTime(runs, work) {
  const times = [];
  for (let index = 0; index < runs; index++) times.push(await time(() => work(index)));
  return median(times);
}

/** Runs a command to its end; a failure ends the bench. */
export function execute([program, ...args], options = {}) {
  const result = spawnSync(program, args, { encoding: "utf8", maxBuffer: 1 << 30, ...options });
  if (result.status !== 0 && result.status !== 3) {
    throw new Error(`${program} ${args.join(" ")} failed: ${result.error ?? result.stderr}`);
  }
  return result;
}

/** The floor under every command. */
export const bareNode = () => medianTime(21, () => execute([process.execPath, "-e", "0"]));

export const ms = (value) =>
  value >= 1000 ? `${(value / 1000).toFixed(2)} s` : `${value.toFixed(value < 1 ? 3 : value < 10 ? 1 : 0)} ms`;

export const ratio = (ours, theirs) =>
  theirs === 0 ? "-" : `${(ours / theirs).toFixed(ours / theirs < 0.1 ? 3 : 2)}x`;

/** Prints rows, which are objects with the same keys, as a Markdown table. */
export function table(title, rows) {
  if (rows.length === 0) return;
  const keys = Object.keys(rows[0]);
  const line = (cells) => `| ${cells.join(" | ")} |`;
  const body = rows.map((row) => line(keys.map((key) => row[key])));
  console.log(["", `### ${title}`, line(keys), line(keys.map(() => "---")), ...body].join("\n"));
}
