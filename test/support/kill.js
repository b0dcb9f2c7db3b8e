import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect } from "vitest";
import { run } from "./site.js";

/**
 * Kills a command with SIGKILL at `points` seeded moments of its work, which begins once Node has started.
 * `arrange()` sets a round up, `start(round)` starts the command as `site.start` does, and `check(round)` must pass
 * after each kill. A round in which the command ended first is checked too, but doesn't count.
 */
export async function killAtSeededPoints({ points = 100, seed = 1, arrange, start, check }) {
  const timed = async (work) => {
    const began = performance.now();
    await work();
    return performance.now() - began;
  };
  const startUp = await timed(() => run(process.execPath, ["-e", "0"]));
  const first = await arrange();
  let duration = await timed(() => start(first));
  await check(first);

  let killed = 0;
  for (const thousandths of fc.sample(fc.noBias(fc.integer({ min: 0, max: 1000 })), { seed, numRuns: points * 4 })) {
    const round = await arrange();
    const running = start(round);
    const from = Math.min(startUp, duration / 2);
    const delay = from + ((duration - from) * thousandths) / 1000;
    const took = await timed(() => Promise.race([running, sleep(delay)]));
    running.child.kill("SIGKILL");
    const { signal } = await running;
    await check(round);
    if (signal !== "SIGKILL") duration = (duration + took) / 2;
    else if (++killed === points) break;
  }
  expect(killed).toBe(points);
}
