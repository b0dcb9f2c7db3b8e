import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, extname, join } from "node:path";
import { MemtendError } from "../base/errors.js";
import { iniLine } from "../config/ini-text.js";
import { parseConfig } from "../config/load.js";
import type { Config, StoreConfig } from "../config/schema.js";
import type { Found, Places } from "../stores/adapter.js";
import { loadKind, mirroredKinds } from "../stores/kinds.js";
import { withStore } from "../stores/open.js";
import { Store } from "../stores/sqlite/store.js";
import { standIn } from "../stores/sqlite/tend.js";
import { readSqlite, sqliteShape } from "./sqlite-file.js";

/** A store that no config need name. */
export type FoundStore = Found & { kind: StoreConfig["kind"] };

export function placesHere(): Places {
  return { home: homedir(), cwd: process.cwd(), root: "/", env: process.env };
}

export function sectionName(suggestion: string): string {
  const name = suggestion
    .toLowerCase()
    .replace(/[^\w]+/g, "-")
    .replace(/^[^a-z]+|-$/g, "");
  return name.slice(0, 60) || "memory";
}

/** Its `[store.NAME]` section. */
export function sectionOf({ name, kind, keys }: FoundStore): string {
  const lines = Object.entries({ kind, ...keys }).map(([key, value]) => iniLine(key, value));
  return [`[store.${sectionName(name)}]`, ...lines].join("\n");
}

export function sqliteStore(path: string): FoundStore {
  return { name: basename(path, extname(path)), kind: "sqlite", keys: { path } };
}

/** The store that an absolute path is, or is part of. */
export async function recognise(path: string): Promise<FoundStore | undefined> {
  if (!existsSync(path))
    throw new MemtendError(`${path} does not exist.`, "Check the path, or find your stores: memtend discover");
  if ((await sqliteShape(path)) === "store") return sqliteStore(path);
  for (const kind of mirroredKinds()) {
    const found = await (await loadKind(kind)).recognise?.(path, placesHere());
    if (found) return { ...found, kind };
  }
  return undefined;
}

export function isSameStore(entry: StoreConfig, { kind, keys }: FoundStore): boolean {
  return (
    entry.kind === kind &&
    (keys.collection === undefined || keys.collection === entry.collection) &&
    entry.path !== undefined &&
    existsSync(entry.path) &&
    realpathSync(entry.path) === realpathSync(keys.path)
  );
}

/** Runs `work` with a config that names this store alone, and has no state. */
export async function withConfigFor<T>(
  found: FoundStore,
  work: (config: Config, entry: StoreConfig) => Promise<T>,
): Promise<T> {
  const scratch = mkdtempSync(join(tmpdir(), "memtend-"));
  try {
    const config = {
      ...parseConfig(sectionOf(found), { file: join(scratch, "memtend.ini"), origin: "--db" }),
      file: undefined,
    };
    return await work(config, config.stores[0] as StoreConfig);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Opens a store for reading, and changes no byte of it. */
export function readFound<T>(found: FoundStore, work: (store: Store) => T | Promise<T>): Promise<T> {
  return withConfigFor(found, (config, entry) => {
    if (found.kind !== "sqlite") return withStore(config, entry, { doing: "read", dryRun: true }, work);
    return readSqlite(found.keys.path, (db) => {
      const store = new Store(db, config, entry, true);
      standIn(store);
      return work(store);
    });
  });
}
