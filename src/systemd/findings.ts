import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../base/errors.js";
import type { Config } from "../config/schema.js";
import { jobNames } from "../state/runs.js";
import { findAccount } from "./account.js";
import { type Installed, installationOf, installCommand, placesOf, readUnit } from "./installation.js";
import { sandboxOf } from "./sandbox.js";
import { timerStates } from "./timers.js";
import { renderUnits } from "./units.js";

export interface UnitFinding {
  problem: string;
  next: string;
}

/** Where the installed units and the config have parted; nothing if no units run this config. */
export async function unitFindings(config: Config): Promise<UnitFinding[]> {
  const installed = installationOf(config.file);
  if (!installed) return [];
  const { program } = placesOf(installed);
  const problems = [
    ...(await outdatedUnits(installed, config)),
    ...timerStates(config)
      .filter(({ enabled, active }) => !enabled || !active)
      .map(({ unit, active }) => `${unit} ${active ? "will not start at the next boot" : "is stopped"}.`),
    ...[config.state_dir, config.backup.dir].filter(isMissing).map((folder) => `The jobs' folder ${folder} is gone.`),
    ...otherOwners(installed, config),
  ];
  return [
    ...(existsSync(program)
      ? []
      : [{ problem: `The units' program ${program} is gone.`, next: "Run install.sh again." }]),
    ...missingCredentials(config).map((file) => ({
      problem: `${file} does not exist, so systemd cannot start the units that need it.`,
      next: `Create it, or correct its path in ${config.file}.`,
    })),
    ...problems.map((problem) => ({ problem, next: `Run: ${installCommand(installed)}` })),
  ];
}

async function outdatedUnits(installed: Installed, config: Config): Promise<string[]> {
  const directives = (text: string) => text.split("\n").filter((line) => /^\w/.test(line));
  return [...(await renderUnits(installed, config, installed.user))].flatMap(([name, wanted]) => {
    const text = readUnit(join(placesOf(installed).units, name));
    if (text === undefined) return `${name} is missing.`;
    const [present, needed] = [directives(text), directives(wanted)];
    const lacking = needed.filter((line) => !present.includes(line));
    if (lacking.length > 0) return `${name} lacks what the config calls for: ${lacking.join(", ")}.`;
    const extra = present.filter((line) => !needed.includes(line));
    return extra.length > 0 ? `${name} has what the config does not call for: ${extra.join(", ")}.` : [];
  });
}

function otherOwners({ user }: Installed, config: Config): string[] {
  const account = user === undefined ? undefined : findAccount(user);
  const path = config.stores.find((store) => store.path !== undefined)?.path;
  if (!account || !path || !existsSync(path) || statSync(path).uid === account.uid) return [];
  return [`The jobs run as ${user}, who no longer owns ${path}.`];
}

export function missingCredentials(config: Config): string[] {
  return [...new Set(jobNames.flatMap((job) => Object.values(sandboxOf(job, config).credentials)))].filter(isMissing);
}

/** False for a file in a folder that only root may enter. */
function isMissing(path: string): boolean {
  try {
    statSync(path);
    return false;
  } catch (error) {
    return codeOf(error) !== "EACCES";
  }
}
