import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { usageError } from "../base/errors.js";
import type { Config } from "../config/schema.js";
import { type Account, findAccount } from "../systemd/account.js";
import { type Installation, listInstalled, placesOf, readUnit } from "../systemd/installation.js";
import { systemdRuns } from "../systemd/systemctl.js";
import { isPristine, renderUnits } from "../systemd/units.js";
import { unitComplaints } from "../systemd/verify.js";
import { shellLine } from "../text/shell.js";
import { entryAt } from "./changes.js";
import { myUid, ownerOf } from "./owner.js";
import { adaptSettings, preflight, requireCredentials } from "./preflight.js";
import { Draft, type Settings } from "./settings.js";

/** Which installation is meant. */
export interface Target {
  /** The calling user's own, under that user's systemd. */
  user?: boolean | undefined;
  name?: string | undefined;
  /** A config file elsewhere than in the installation's folder. */
  config?: string | undefined;
  /** Work on the files below this folder, and on nothing else. */
  root?: string | undefined;
  dryRun?: boolean | undefined;
}

export interface InstallOptions extends Target, Settings {
  /** Who runs the jobs, where no store's file says. */
  owner?: string | undefined;
  /** Start a SQLite store that is missing. */
  create?: boolean | undefined;
}

export interface Plan {
  installation: Installation;
  /** "/" unless files are only staged. */
  root: string;
  draft: Draft;
  config: Config;
  user: string;
  /** Undefined only when staging for a user that this machine lacks. */
  owner: Account | undefined;
  units: Map<string, string>;
  /** Unit files that memtend didn't write, each with the name under which it is saved. */
  saved: { from: string; to: string }[];
  systemd: boolean;
  notes: string[];
}

/** The installation that the options name, and its config as it is now. */
export function locate(target: Target): { installation: Installation; root: string; draft: Draft } {
  if (target.name !== undefined && !/^[a-z\d][\w-]{0,31}$/i.test(target.name)) {
    throw usageError(`"${target.name}" cannot be part of a unit's name.`, "Give --name letters, digits, - and _ only.");
  }
  const root = resolve(target.root ?? "/");
  if (target.root !== undefined && root === "/") throw usageError("--root / would stage nothing.", "Leave it out.");
  const scope = target.user ? "user" : "system";
  requireRights(scope, target);
  const named = target.config || process.env.MEMTEND_CONFIG;
  const installed = listInstalled(scope, root);
  const ofConfig = named ? installed.find(({ configFile }) => configFile === resolve(named)) : undefined;
  if (ofConfig && target.name !== undefined && ofConfig.name !== target.name) {
    throw usageError(`${named} is the config of another installation.`, "Leave out --name, or name another config.");
  }
  const installation: Installation = { scope, name: ofConfig?.name ?? target.name };
  const present = installed.find(({ name }) => name === installation.name)?.configFile;
  if (named && present !== undefined && !ofConfig) {
    throw usageError(
      `the units of this installation run ${present}, not ${named}.`,
      "Add a second installation with --name NAME, or uninstall this one first.",
    );
  }
  const file = named ? resolve(named) : (present ?? placesOf(installation).config);
  return { installation, root, draft: new Draft(installation, file, root) };
}

export function requireRights(scope: Installation["scope"], { root, dryRun }: Target): void {
  if (root !== undefined || dryRun) return;
  if (scope === "system" && myUid() !== 0) {
    throw usageError(
      "only root can change the system's units.",
      `Run it again with sudo, as in: sudo memtend ${shellLine(process.argv.slice(2))}\nFor units of your own, add --user.`,
    );
  }
  if (scope === "user" && myUid() === 0 && (process.env.SUDO_USER ?? "root") !== "root") {
    throw usageError("under sudo, --user would mean root.", "Run the command again without sudo.");
  }
}

/** Works out everything that an install would write, and refuses what could not work. It changes nothing. */
export async function planInstall(options: InstallOptions): Promise<Plan> {
  const { installation, root, draft } = locate(options);
  draft.apply(options);
  if (draft.config.stores.length + draft.config.snapshots.length === 0) {
    throw usageError("no store was named.", "Name one with --db PATH, or find your stores: memtend discover");
  }
  if (options.smtp && !draft.config.digest.to) throw usageError("--smtp needs a recipient.", "Add --mail-to ADDRESS.");

  const staging = root !== "/";
  const user = staging ? stagedUser(draft.config, root, options.owner) : ownerOf(draft.config, options.owner).name;
  const owner = findAccount(user);
  const notes: string[] = [];
  if (owner && !staging) {
    notes.push(...adaptSettings(draft, owner));
    preflight(installation, draft, owner, options.create ?? false);
    requireCredentials(draft.config, options.smtpPassword && draft.passwordFile);
  }

  const { config } = draft;
  const units = await renderUnits(installation, config, user);
  const complaints = unitComplaints(units);
  if (complaints.length > 0) {
    throw usageError(
      `systemd would not run the units as written: ${complaints.join(" ")}`,
      "Check each `schedule` with systemd-analyze calendar, and that systemd is version 247 or later.",
    );
  }
  const folder = join(root, placesOf(installation).units);
  const files = [...units.keys()].map((name) => join(folder, name));
  const saved = files.filter(isHandWritten).map((from) => ({ from, to: freeName(`${from}.saved`) }));
  for (const file of files.filter((each) => existsSync(`${each}.d`)))
    notes.push(`Your drop-ins in ${file}.d still apply.`);
  return {
    installation,
    root,
    draft,
    config,
    user,
    owner,
    units,
    saved,
    notes,
    systemd: !staging && systemdRuns(installation),
  };
}

function stagedUser(config: Config, root: string, named: string | undefined): string {
  const path = config.stores.find((store) => store.path !== undefined)?.path;
  const file = path && [join(root, path), path].find(existsSync);
  const user = named ?? (file ? statSync(file).uid : (process.env.SUDO_USER ?? myUid()));
  return findAccount(user)?.name ?? String(user);
}

export function isHandWritten(file: string): boolean {
  const entry = entryAt(file);
  return entry !== undefined && !(entry.isFile() && isPristine(readUnit(file) ?? ""));
}

export function freeName(name: string, attempt = 1): string {
  const candidate = attempt === 1 ? name : `${name}-${attempt}`;
  return entryAt(candidate) ? freeName(name, attempt + 1) : candidate;
}
