import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { resolvePath } from "../base/paths.js";

export function xdgConfigHome(): string {
  return process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
}

function xdgStateHome(): string {
  return process.env.XDG_STATE_HOME || join(homedir(), ".local/state");
}

export interface FoundConfig {
  file: string;
  origin: string;
}

/** The file named by `--config` or the environment, else the first usual one that exists. */
export function findConfig(named?: string): FoundConfig | undefined {
  if (named) return { file: resolvePath(".", named), origin: "--config" };
  if (process.env.MEMTEND_CONFIG)
    return { file: resolvePath(".", process.env.MEMTEND_CONFIG), origin: "MEMTEND_CONFIG" };
  return [
    { file: join(xdgConfigHome(), "memtend/memtend.ini"), origin: "the XDG folder" },
    { file: "/etc/memtend/memtend.ini", origin: "/etc" },
  ].find(({ file }) => existsSync(file));
}

/**
 * Where state and backups go unless the config says. An installation's folder, `memtend` or `memtend-NAME`, gives
 * them its name. Any other file keeps them beside itself, so that two configs never share backups by accident.
 */
export function defaultPlaces(file: string): { state: string; backups?: string } {
  const name = basename(dirname(file));
  if (basename(file) === "memtend.ini" && /^memtend(-|$)/.test(name)) {
    const parent = dirname(dirname(file));
    if (parent === "/etc") return { state: join("/var/lib", name), backups: join("/srv/backup", name) };
    if (parent === xdgConfigHome()) return { state: join(xdgStateHome(), name) };
  }
  return { state: `${file}.memtend` };
}
