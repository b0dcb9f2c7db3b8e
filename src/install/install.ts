import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { explain, MemtendError } from "../base/errors.js";
import { type Log, silent } from "../base/log.js";
import { realPath } from "../base/paths.js";
import { packageVersion } from "../base/version.js";
import { packageFile } from "../package-file.js";
import { jobNames } from "../state/runs.js";
import { type Installed, listInstalled, placesOf, unitName } from "../systemd/installation.js";
import { ask, systemctl } from "../systemd/systemctl.js";
import { type TimerState, timerStates } from "../systemd/timers.js";
import { Changes } from "./changes.js";
import { linger, runService } from "./first-run.js";
import { placeFiles } from "./place.js";
import { type InstallOptions, type Plan, planInstall } from "./plan.js";
import { assembleRelease, formats } from "./release.js";
import { runStep } from "./run-step.js";
import type { StorePreview } from "./steps.js";

export interface InstallPlan extends Plan {
  version: string;
  /** The version that is in place now. */
  previous: string | undefined;
  stores: StorePreview[];
}

export interface InstallResult {
  plan: InstallPlan;
  /** False after a dry run, or without consent. */
  installed: boolean;
  timers: TimerState[];
  /** A user's timers stop when that user logs out. */
  stopsAtLogout: boolean;
  /** The installations that share the program. */
  others: Installed[];
}

interface Dialogue {
  /** Gets the plan before anything is changed, and says whether to carry it out. */
  consent(plan: InstallPlan): boolean | Promise<boolean>;
  log?: Log;
}

/** Installs or upgrades. If any step fails, the program, the config and the units are put back as they were. */
export async function install(options: InstallOptions, { consent, log = silent }: Dialogue): Promise<InstallResult> {
  const umask = process.umask(0o022);
  const changes = new Changes();
  let staged: string | undefined;
  try {
    const outline = await planInstall(options);
    const { installation, root, owner, config } = outline;
    const program = join(root, placesOf(installation).program);
    // The new program is tried beside the old one, as the owner, before it takes its place.
    if (realPath(packageFile()) !== realPath(program) && !(options.dryRun && root !== "/")) {
      if (!options.dryRun) changes.folder(dirname(program));
      staged = mkdtempSync(join(options.dryRun ? "/var/tmp" : dirname(program), `.memtend-${process.pid}-`));
      chmodSync(staged, 0o755);
      assembleRelease(join(staged, "new"));
    }
    const plan: InstallPlan = {
      ...outline,
      version: packageVersion(),
      previous: existsSync(join(program, "package.json")) ? packageVersion(program) : undefined,
      stores: owner && root === "/" ? runStep(staged ? join(staged, "new") : program, owner, "preview", config) : [],
    };
    const others = listInstalled(installation.scope, root).filter(({ name }) => name !== installation.name);
    const result = { plan, installed: false, timers: [], stopsAtLogout: false, others };
    if (!(await consent(plan)) || options.dryRun) return result;

    await apply(plan, options, staged, log);
    const stopsAtLogout = plan.systemd && installation.scope === "user" && !linger(plan.user);
    removeLeftovers(dirname(program));
    return { ...result, installed: true, timers: plan.systemd ? timerStates(config) : [], stopsAtLogout };
  } catch (error) {
    throw explain(error, "install memtend");
  } finally {
    if (staged) rmSync(staged, { recursive: true, force: true });
    await changes.takeBack();
    process.umask(umask);
  }
}

async function apply(plan: InstallPlan, options: InstallOptions, staged: string | undefined, log: Log): Promise<void> {
  const { installation, root, owner, config, systemd } = plan;
  const program = join(root, placesOf(installation).program);
  const sameFormats = !plan.previous || formats(program) === formats(packageFile());
  const isNew = !listInstalled(installation.scope, root).some(({ name }) => name === installation.name);
  const changes = new Changes();
  let reversible = true;
  // Ctrl-C ends the command that is running, which fails its step.
  const carryOn = () => {};
  process.on("SIGINT", carryOn);
  try {
    if (staged && existsSync(program)) changes.move(program, join(staged, "old"));
    if (staged) changes.move(join(staged, "new"), program);
    await placeFiles(plan, changes, options.smtpPassword);
    if (!owner || root !== "/") return;

    if (systemd) systemctl(installation, "daemon-reload");
    const { mailTo, mailFrom, smtp, smtpPassword, smtpPasswordFile } = options;
    if (systemd && config.digest.to && (isNew || mailTo || mailFrom || smtp || smtpPassword || smtpPasswordFile)) {
      runService(installation, `${unitName(installation, "alert")}@--test.service`, log);
    }
    reversible = sameFormats;
    for (const { store, outcome, backup } of runStep(program, owner, "adopt", config)) {
      if (outcome !== "already adopted")
        log("info", `${store}: ${outcome}${backup ? `, after a verified backup in ${backup}` : ""}`);
    }
    if (!systemd) return;
    for (const job of jobNames) runService(installation, `${unitName(installation, job)}.service`, log);
    systemctl(installation, "restart", ...jobNames.map((job) => `${unitName(installation, job)}.timer`));
  } catch (error) {
    const { message, next, exitCode } = explain(error, "install memtend");
    if (reversible) await changes.takeBack();
    if (systemd) ask("systemctl", installation, ["daemon-reload"]);
    if (systemd && isNew)
      ask("systemctl", installation, ["reset-failed", `${unitName(installation, "alert")}@--test.service`]);
    const outcome = reversible
      ? "The program, the config and the units are as they were."
      : "The new version stays, because the old one may not read a store that it has migrated.";
    throw new MemtendError(message, `${outcome}\n${next}`, exitCode, error);
  } finally {
    process.off("SIGINT", carryOn);
  }
}

/** What an installer that was killed left beside the program. */
export function removeLeftovers(folder: string): void {
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const pid = /^\.memtend-(\d+)-/.exec(name)?.[1];
    if (pid && !existsSync(`/proc/${pid}`)) rmSync(join(folder, name), { recursive: true, force: true });
  }
}
