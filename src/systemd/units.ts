import { createHash } from "node:crypto";
import { usageError } from "../base/errors.js";
import { HOUR, SECOND } from "../base/time.js";
import type { Config } from "../config/schema.js";
import { packageFile } from "../package-file.js";
import { type JobName, jobNames } from "../state/runs.js";
import { visible } from "../text/shown.js";
import { type Installation, placesOf, unitName } from "./installation.js";
import { sandboxOf } from "./sandbox.js";

const purposes: Record<JobName, string> = {
  backup: "Back up the agent's memory, and verify the copy",
  check: "Check the agent's facts against their evidence",
  prune: "Prune what has expired from the agent's memory",
  digest: "Report what the agent learned",
};

export function unitFileNames(installation: Installation): string[] {
  const jobs = jobNames.flatMap((job) => ["service", "timer"].map((type) => `${unitName(installation, job)}.${type}`));
  return [...jobs, `${unitName(installation, "alert")}@.service`];
}

/** The text of each unit file, by name. `user` runs the jobs of a system installation. */
export async function renderUnits(
  installation: Installation,
  config: Config,
  user: string | undefined,
): Promise<Map<string, string>> {
  const { Eta } = await import("eta");
  const eta = new Eta({ views: packageFile("units"), autoEscape: false, autoTrim: false, cache: true });
  const system = installation.scope === "system";
  const common = {
    system,
    user,
    plain,
    quoted,
    configFile: config.file,
    program: placesOf(installation).program,
    alert: unitName(installation, "alert"),
    suffix: installation.name ? `-${installation.name}` : "",
    // The config's default folders follow these, and a user's manager doesn't inherit them from the shell.
    variables: system
      ? []
      : ["XDG_CONFIG_HOME", "XDG_STATE_HOME"].flatMap((key) => (process.env[key] ? `${key}=${process.env[key]}` : [])),
    // Only a job that hangs gets this far; it then fails, and lets the later ones run.
    timeout: Math.ceil(
      (6 * HOUR + 3 * config.prune.time_limit + config.backup.time_limit * (config.snapshots.length + 1)) / SECOND,
    ),
  };
  const render = (template: string, data: object) =>
    sealed(`# Written by memtend from ${JSON.stringify(config.file)}.
# Installing again rewrites this file. Put changes of your own in a drop-in: systemctl edit

${eta.render(template, { ...common, ...data })}`);

  const units = new Map<string, string>();
  for (const [index, job] of jobNames.entries()) {
    const earlier = jobNames.slice(0, index).map((other) => unitName(installation, other));
    const data = { job, earlier, purpose: purposes[job], schedule: config[job].schedule, ...sandboxOf(job, config) };
    for (const type of ["service", "timer"]) {
      units.set(`${unitName(installation, job)}.${type}`, render(`job.${type}.eta`, data));
    }
  }
  return units.set(`${common.alert}@.service`, render("alert.service.eta", sandboxOf("alert", config)));
}

/** For a directive that takes the rest of its line as it is. */
function plain(value: string): string {
  if (/\p{Cc}|[\\\s]$/u.test(value)) {
    throw usageError(
      `"${visible(value)}" cannot be written to a unit file.`,
      "Use a name with no control character in it, and no space or backslash at its end.",
    );
  }
  return value.replaceAll("%", "%%");
}

/** For a directive that splits its line into words. */
function quoted(value: string): string {
  return plain(`"${value.replace(/["\\]/g, "\\$&")}"`);
}

const SEAL = /\n# Checksum: \w+\n$/;

function sealed(text: string): string {
  return `${text}\n# Checksum: ${createHash("sha256").update(text).digest("hex").slice(0, 16)}\n`;
}

/** Whether memtend wrote this unit, and nobody has edited it since. */
export function isPristine(text: string): boolean {
  return sealed(text.replace(SEAL, "")) === text;
}
