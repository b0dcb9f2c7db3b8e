import { renameSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { explain, usageError } from "../base/errors.js";
import { chooseStores, loadConfig } from "../config/load.js";
import type { Config } from "../config/schema.js";
import { packageFile } from "../package-file.js";
import { type Installed, listInstalled, placesOf } from "../systemd/installation.js";
import { ask, systemctl, systemdRuns } from "../systemd/systemctl.js";
import { unitFileNames } from "../systemd/units.js";
import { linksTo, removeIfEmpty } from "./changes.js";
import type { Detachment } from "./detach.js";
import { removeLeftovers } from "./install.js";
import { ownerMay, ownerOf } from "./owner.js";
import { freeName, isHandWritten, requireRights, type Target } from "./plan.js";
import { runStep } from "./run-step.js";

export interface UninstallOptions extends Target {
  /** Also return the SQLite stores to plain. */
  detach?: boolean | undefined;
  db?: string | undefined;
  store?: string | undefined;
}

export interface UninstallPlan {
  /** Undefined when a store that has no installation is only detached. */
  installation: Installed | undefined;
  units: string[];
  /** Undefined while another installation needs it. */
  program: string | undefined;
  stores: Detachment[];
}

/** Removes the units and, with the last installation, the program. Stores, backups, state and config all stay. */
export async function uninstall(
  options: UninstallOptions,
  consent: (plan: UninstallPlan) => boolean | Promise<boolean>,
): Promise<UninstallPlan & { removed: boolean }> {
  const root = resolve(options.root ?? "/");
  if (options.detach && root !== "/") throw usageError("--root leaves stores alone.", "Leave out --detach.");
  const installation = choose(options, root);
  const places = installation && placesOf(installation);
  if (installation) requireRights(installation.scope, options);

  const config = options.detach ? storesToDetach(options, installation) : undefined;
  const owner = config && ownerOf(config);
  const own = !owner || [process.execPath, packageFile()].every((path) => ownerMay(owner, "rx", path));
  const step = (name: "planDetach" | "detach") =>
    config && owner ? runStep(own || !places ? packageFile() : places.program, owner, name, config) : [];
  const last = installation && listInstalled(installation.scope, root).length === 1;
  const plan: UninstallPlan = {
    installation,
    units: places ? unitFileNames(installation).map((name) => join(root, places.units, name)) : [],
    program: last && places ? join(root, places.program) : undefined,
    stores: step("planDetach"),
  };
  if (!(await consent(plan)) || options.dryRun) return { ...plan, removed: false };

  const running = installation && root === "/" && systemdRuns(installation) ? installation : undefined;
  const loaded = running ? unitFileNames(running).filter((name) => !name.includes("@")) : [];
  const timers = loaded.filter((name) => name.endsWith(".timer"));
  try {
    if (running) ask("systemctl", running, ["stop", ...loaded]);
    plan.stores = step("detach");
  } catch (error) {
    if (running) ask("systemctl", running, ["start", ...timers]);
    throw error;
  }
  try {
    if (running) {
      // A later install would otherwise catch up on every run since.
      ask("systemctl", running, ["clean", "--what=state", ...timers]);
      ask("systemctl", running, ["reset-failed", ...loaded]);
    }
    removeFiles(plan, root);
    if (running) systemctl(running, "daemon-reload");
  } catch (error) {
    throw explain(error, "uninstall memtend");
  }
  return { ...plan, removed: true };
}

function choose(options: UninstallOptions, root: string): Installed | undefined {
  const all = [...(options.user ? [] : listInstalled("system", root)), ...listInstalled("user", root)];
  const named = options.config || process.env.MEMTEND_CONFIG;
  const byFile = options.name === undefined && (named || options.db !== undefined);
  const file = byFile && (options.db === undefined ? resolve(named as string) : loadConfig(options).file);
  const found = all.find((each) => (byFile ? each.configFile === file : each.name === options.name));
  if (found || (options.detach && options.name === undefined)) return found;
  const known = all.map(({ name, configFile }) => `${name ? `--name ${name}` : "no --name"} (${configFile})`);
  throw usageError(
    "there is no such installation.",
    known.length > 0 ? `Installed: ${known.join(", ")}.` : "To return a store to plain, add --detach.",
  );
}

function storesToDetach(options: UninstallOptions, installation: Installed | undefined): Config {
  const config = loadConfig({ config: installation?.configFile ?? options.config, db: options.db });
  return { ...config, stores: chooseStores(config, options.store) };
}

function removeFiles({ installation, units, program }: UninstallPlan, root: string): void {
  for (const file of units) {
    rmSync(file.replace(/[^/]+$/, "timers.target.wants/$&"), { force: true });
    if (isHandWritten(file)) renameSync(file, freeName(`${file}.saved`));
    else rmSync(file, { force: true });
  }
  if (!installation || !program) return;
  const places = placesOf(installation);
  if (linksTo(join(root, places.command), join(places.program, "bin/memtend"))) rmSync(join(root, places.command));
  rmSync(program, { recursive: true, force: true });
  removeLeftovers(dirname(program));
  removeIfEmpty(dirname(program));
}
