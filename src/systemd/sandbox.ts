import { statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { realPath } from "../base/paths.js";
import type { Config, StoreConfig } from "../config/schema.js";
import type { JobName } from "../state/runs.js";

/** What one unit must be allowed, and no more. */
export interface Sandbox {
  /** The folders that it writes. */
  writes: string[];
  /** Secret files, by the name under which systemd hands them over. */
  credentials: Record<string, string>;
  network: boolean;
  /** It runs programs other than memtend, whose system calls and reads can't be known. */
  runsPrograms: boolean;
  /** One of those writes where the config doesn't say, as restic does to its repository. */
  writesAnywhere: boolean;
  readsHome: boolean;
  sharesTmp: boolean;
}

export function sandboxOf(role: JobName | "alert", config: Config): Sandbox {
  const stores = role === "alert" ? [] : config.stores;
  const mails = (role === "digest" || role === "alert") && Boolean(config.digest.to?.length);
  const probes = role === "check" ? Object.values(config.probe) : [];
  const copies = role === "backup" && (config.backup.after !== undefined || config.snapshots.length > 0);
  const writesAnywhere = copies || stores.some((store) => store.kind === "mem0" && store.write === true);
  const runsCommands = writesAnywhere || probes.some((probe) => probe.command !== undefined);
  const runsPrograms = runsCommands || stores.some((store) => store.kind !== "sqlite");

  // Any job may adopt a store, which takes a backup.
  const writes = [config.state_dir, ...(role === "alert" ? [] : [config.backup.dir]), ...stores.flatMap(foldersOf)];
  const reads = [
    config.file,
    role === "prune" ? config.prune.extra_sql : undefined,
    ...(role === "check" ? (config.check.roots ?? []) : []),
    ...stores.flatMap((store) => Object.entries(store).flatMap(([key, value]) => (isSecret(key) ? [] : value))),
  ].filter((value) => typeof value === "string" && isAbsolute(value)) as string[];
  const paths = [...writes, ...reads].flatMap((path) => [path, realPath(path)]);
  const touches = (...folders: string[]) =>
    [...folders, ...folders.map(realPath)].some((folder) => paths.some((path) => overlap(path, folder)));

  const secrets = [
    ["smtp_password", mails ? config.digest.smtp_password_file : undefined],
    ["backup_env", role === "backup" ? config.backup.env_file : undefined],
    ...stores.flatMap((store) =>
      Object.entries(store).flatMap(([key, value]) =>
        isSecret(key) ? [[`${store.name}.${key.replace(/_file$/, "")}`, value]] : [],
      ),
    ),
  ];
  return {
    writes: [...new Set(writes.map(realPath))],
    credentials: Object.fromEntries(secrets.filter(([, file]) => file !== undefined)),
    network:
      mails ||
      runsCommands ||
      probes.length > 0 ||
      stores.some((store) => store.url !== undefined) ||
      (role !== "alert" && config[role].heartbeat !== undefined),
    runsPrograms,
    writesAnywhere,
    readsHome: runsPrograms || touches("/home", "/root", "/run/user"),
    // PostgreSQL's socket may lie there.
    sharesTmp: runsCommands || touches("/tmp", "/var/tmp") || stores.some(({ url }) => /(=\/|%2F)tmp/i.test(url ?? "")),
  };
}

const isSecret = (key: string) => key.endsWith("_file") && key !== "ca_file";

function overlap(one: string, other: string): boolean {
  return join(one, "/").startsWith(join(other, "/")) || join(other, "/").startsWith(join(one, "/"));
}

/** Even a reader of a SQLite file writes beside it, and a file is replaced by a rename within its folder. */
function foldersOf({ kind, path, write, history, vectors }: StoreConfig): string[] {
  const holder = (file: string) => (isFolder(file) ? file : dirname(realPath(file)));
  if (kind === "mem0") return [path, history, vectors].flatMap((file) => (file === undefined ? [] : holder(file)));
  return path !== undefined && (kind === "sqlite" || write) ? [holder(path)] : [];
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
