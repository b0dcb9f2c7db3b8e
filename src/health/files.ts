import { accessSync, chmodSync, constants, existsSync, readdirSync, statfsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { nearestExisting } from "../base/paths.js";
import { pastedCommand } from "../config/pasted-command.js";
import type { Config, StoreConfig } from "../config/schema.js";
import { secretFiles } from "../config/secrets.js";
import { isWritable } from "../config/sections/store.js";
import { bytes } from "../text/figures.js";
import { shellLine } from "../text/shell.js";
import { type Finding, type Fixable, note, ok, orElse, problem } from "./finding.js";

/** Room for the WAL of a large prune, and for the state. */
const HEADROOM = 50_000_000;

/** By the type that statfs(2) gives. */
const inMemory = new Set([0x01021994, 0x858458f6]);
const overNetwork = new Set([0x6969, 0xff534d42, 0xfe534d42]);

function canWrite(path: string): boolean {
  try {
    accessSync(path, constants.R_OK | constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function unwritable(paths: string[]): Finding[] {
  return paths
    .filter((path) => existsSync(path) && !canWrite(path))
    .map((path) =>
      problem(
        "permissions",
        `uid ${process.getuid?.()} cannot read and write ${path}.`,
        `If memtend should run as this user: ${shellLine(["sudo", "chown", String(process.getuid?.()), path])}`,
      ),
    );
}

function freeSpace(path: string, needed: number, purpose: string): Finding {
  const { bavail, bsize } = statfsSync(nearestExisting(path));
  const text = `${bytes(bavail * bsize)} is free for ${purpose}`;
  return bavail * bsize >= needed
    ? ok("disk space", `${text}.`)
    : problem("disk space", `${text}, and ${bytes(needed)} may be needed.`, `Free some space on the disk of ${path}.`);
}

/** Why what lies at `path` may not be there after a reboot, or may be damaged. */
export function placeRisk(path: string): { level: "problem" | "note"; text: string } | undefined {
  const { type } = statfsSync(nearestExisting(path));
  if (inMemory.has(type)) return { level: "problem", text: `${path} is on tmpfs, and is lost at the next reboot.` };
  if (/^(\/var)?\/tmp\//.test(path)) return { level: "note", text: `${path} is in a folder that the system clears.` };
  return undefined;
}

function place(path: string): Finding[] {
  const risk = placeRisk(path);
  return risk ? [{ check: "location", ...risk, next: "Move it to a lasting folder, and correct the config." }] : [];
}

export function examineStoreFiles(entry: StoreConfig): Finding[] {
  const { path } = entry;
  if (path === undefined || !existsSync(path)) return [];
  const sqlite = entry.kind === "sqlite";
  const permissions = isWritable(entry)
    ? unwritable(sqlite ? [dirname(path), path, `${path}-wal`, `${path}-shm`] : [path])
    : [];
  if (sqlite && statSync(path).mode & 0o006 && statSync(dirname(path)).mode & 0o001) {
    const next = `Unless the agent needs that: ${shellLine(["chmod", "o-rw", path])}`;
    permissions.push(
      statSync(path).mode & 0o002
        ? problem("permissions", `Any user can write facts to ${path}.`, next)
        : note("permissions", `Any user can read ${path}.`, next),
    );
  }
  const location = place(path);
  if (sqlite && entry.wal && overNetwork.has(statfsSync(path).type)) {
    location.push(
      problem("location", `${path} is on a network file system, where WAL is not safe.`, "Move it to a local disk."),
    );
  }
  return [
    ...orElse(permissions, "permissions", "Its files have the rights they need."),
    ...orElse(location, "location", "It is on a lasting disk."),
    freeSpace(path, HEADROOM, "the store"),
  ];
}

export function examineOwnFiles(config: Config): Fixable[] {
  const { state_dir, backup } = config;
  const inState = canWrite(state_dir)
    ? ["", "index", "locks", "mirrors", "digests"]
        .map((folder) => join(state_dir, folder))
        .filter(canWrite)
        .flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))
    : [];
  const permissions: Fixable[] = unwritable([nearestExisting(state_dir), nearestExisting(backup.dir), ...inState]);
  for (const file of [
    ...secretFiles(config),
    ...inState.filter((path) => path !== backup.dir && statSync(state_dir).mode & 0o001),
  ]) {
    if (!existsSync(file) || !(statSync(file).mode & 0o004)) continue;
    const next = canWrite(file)
      ? pastedCommand(config, undefined, ["doctor", "--fix"])
      : shellLine(["sudo", "chmod", "o-rwx", file]);
    permissions.push({
      ...problem("permissions", `Any user can read ${file}.`, `Run: ${next}`),
      fix: () => chmodSync(file, statSync(file).mode & 0o770),
    });
  }
  const { extra_sql } = config.prune;
  const script =
    extra_sql && !existsSync(extra_sql)
      ? [problem("extra_sql", `${extra_sql} does not exist.`, "Correct `extra_sql` under [prune].")]
      : [];
  const stored = config.stores.reduce((sum, { path }) => sum + (path && existsSync(path) ? statSync(path).size : 0), 0);
  return [
    ...script,
    ...orElse(permissions, "permissions", "The state, the backups and the secrets have the rights they need."),
    ...orElse(
      [...place(state_dir), ...place(backup.dir)],
      "location",
      "The state and the backups are on a lasting disk.",
    ),
    // A rehearsal restores a second copy beside the new backup.
    freeSpace(backup.dir, 2 * stored + HEADROOM, "backups"),
  ];
}
