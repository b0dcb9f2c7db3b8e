import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { xdgConfigHome } from "../config/places.js";
import type { JobName } from "../state/runs.js";

/** One set of units, with its config. All installations of a scope share one program. */
export interface Installation {
  scope: "system" | "user";
  name?: string | undefined;
}

/** An installation as its units describe it. */
export interface Installed extends Installation {
  configFile: string;
  /** Who the jobs run as; undefined in the user scope. */
  user: string | undefined;
}

export function unitName({ name }: Installation, role: JobName | "alert"): string {
  return `memory-${role}${name ? `-${name}` : ""}`;
}

export function placesOf({ scope, name }: Installation) {
  const system = scope === "system";
  const settings = system ? "/etc" : xdgConfigHome();
  return {
    units: join(settings, system ? "systemd/system" : "systemd/user"),
    config: join(settings, name ? `memtend-${name}` : "memtend", "memtend.ini"),
    program: system ? "/opt/memtend/current" : join(homedir(), ".local/share/memtend/current"),
    command: system ? "/usr/local/bin/memtend" : join(homedir(), ".local/bin/memtend"),
  };
}

/** A unit file's text, or undefined if there is none that this user can read. */
export function readUnit(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return undefined;
  }
}

/** The installations whose units are in place, below `root`. */
export function listInstalled(scope: Installation["scope"], root = "/"): Installed[] {
  const folder = join(root, placesOf({ scope }).units);
  return fileNames(folder).flatMap((file) => {
    const match = /^memory-prune(?:-(.+))?\.service$/.exec(file);
    const text = (match && readUnit(join(folder, file))) ?? "";
    const config = /^# Written by memtend from (".*")\.$/m.exec(text)?.[1];
    if (!config) return [];
    return [
      { scope, name: match?.[1], configFile: JSON.parse(config) as string, user: /^User=(.+)$/m.exec(text)?.[1] },
    ];
  });
}

function fileNames(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** The installation whose units run this config file. */
export function installationOf(configFile: string | undefined): Installed | undefined {
  return [...listInstalled("system"), ...listInstalled("user")].find((each) => each.configFile === configFile);
}

/** The command that makes an installation's units follow its config. */
export function installCommand({ scope, name }: Installation): string {
  return `${scope === "system" ? "sudo memtend install" : "memtend install --user"}${name ? ` --name ${name}` : ""}`;
}
