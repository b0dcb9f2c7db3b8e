import { DAY } from "../base/time.js";
import { ask, timeIn } from "./systemctl.js";

/** Enough to see the weekend of a job that runs every ten minutes on weekdays. */
const RUNS_COMPARED = 750;

/** The longest gap between two runs of an OnCalendar expression; undefined if it doesn't repeat or can't be read. */
export function scheduleInterval(expression: string): number | undefined {
  if (/^(daily|([01]?\d|2[0-3]):[0-5]\d)$/.test(expression)) return DAY;
  const words = ["calendar", `--iterations=${RUNS_COMPARED}`, "--", expression];
  const times = ask("systemd-analyze", { scope: "system" }, words)
    .stdout.split("\n")
    .filter((line) => /^\s*(Next elapse|Iter)/.test(line))
    .flatMap((line) => timeIn(line) ?? []);
  if (times.length < 2) return undefined;
  return Math.max(...times.slice(1).map((time, index) => time - (times[index] as number)));
}
