import type { Config } from "../config/schema.js";
import { type JobName, jobNames } from "../state/runs.js";
import { installationOf, unitName } from "./installation.js";
import { ask, systemdRuns, timeIn } from "./systemctl.js";

export interface TimerState {
  job: JobName;
  unit: string;
  /** It starts at boot. */
  enabled: boolean;
  /** It is counting now. */
  active: boolean;
  /** When it fires next, in milliseconds. Undefined while it is stopped or its job runs. */
  next: number | undefined;
}

/** Each job's timer; none where systemd isn't running, or no units run this config. */
export function timerStates(config: Config): TimerState[] {
  const installation = installationOf(config.file);
  if (!installation || !systemdRuns(installation)) return [];
  const timers = jobNames.map((job) => ({ job, unit: `${unitName(installation, job)}.timer` }));
  const wanted = "--property=UnitFileState,ActiveState,NextElapseUSecRealtime";
  const blocks = ask("systemctl", installation, ["show", wanted, ...timers.map(({ unit }) => unit)]).stdout.split(
    "\n\n",
  );
  return timers.map((timer, index) => {
    const block = blocks[index] ?? "";
    return {
      ...timer,
      enabled: /^UnitFileState=enabled$/m.test(block),
      active: /^ActiveState=active$/m.test(block),
      next: timeIn(block),
    };
  });
}
