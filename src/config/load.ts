import { readFileSync, statSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { closest } from "fastest-levenshtein";
import * as v from "valibot";
import { codeOf, messageOf, usageError } from "../base/errors.js";
import { realPath, resolvePath } from "../base/paths.js";
import { shellLine } from "../text/shell.js";
import { parseIni } from "./ini-text.js";
import { defaultPlaces, type FoundConfig, findConfig } from "./places.js";
import { type Config, configSchema, type StoreConfig } from "./schema.js";
import { holdsFacts } from "./sections/store.js";

const MAX_CONFIG_BYTES = 1024 * 1024;

export interface Where {
  /** A config file. Without one: `MEMTEND_CONFIG`, the XDG folder, then `/etc`. */
  config?: string | undefined;
  /** One SQLite store; needs no config file. */
  db?: string | undefined;
}

export function loadConfig(where: Where = {}): Config {
  const found = findConfig(where.config);
  // The URL isn't repeated, since it may hold a password.
  if (/^[a-z][\w+]*:\/\//i.test(where.db ?? "")) {
    throw usageError(
      "--db takes the path of a SQLite file, not a URL.",
      "For a server, write a config with `kind = postgres` or `mem0` and its `url` under [store.agent], and give --config FILE.",
    );
  }
  if (where.db !== undefined) return configForPath(resolvePath(process.cwd(), where.db), found);
  if (!found) {
    throw usageError(
      "there is no config file in MEMTEND_CONFIG, the XDG folder or /etc/memtend.",
      "Name a store with --db PATH or a config with --config FILE, or find your stores: memtend discover",
    );
  }
  const config = readConfig(found);
  if (config.stores.length + config.snapshots.length === 0) {
    throw usageError(
      `${found.file} names no store.`,
      "Add a section [store.agent] with a line `path = /path/to/memory.db`.",
    );
  }
  return config;
}

/** A store that an installation looks after keeps that installation's state and backups, however it is named. */
function configForPath(path: string, found: FoundConfig | undefined): Config {
  const installed = found && readConfig(found);
  const store = installed?.stores.find((entry) => entry.path !== undefined && realPath(entry.path) === realPath(path));
  if (installed && store)
    return { ...installed, stores: [store], snapshots: installed.snapshots.filter(({ name }) => name === store.name) };

  const name =
    basename(path, extname(path))
      .replace(/[^\w-]/g, "-")
      .replace(/^[^a-z]+/i, "")
      .slice(0, 64) || "memory";
  const alone = buildConfig({ store: { [name]: { path } } }, { file: realPath(path), origin: "--db" });
  if (installed?.origin === "--config") return { ...installed, stores: alone.stores, snapshots: [] };
  return { ...alone, file: undefined };
}

function readConfig(found: FoundConfig): Config {
  let text: string;
  try {
    if (statSync(found.file).size > MAX_CONFIG_BYTES) throw new Error("it is larger than 1 MB");
    text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(found.file));
  } catch (error) {
    const next =
      codeOf(error) === "EACCES"
        ? `Run it with the rights: ${shellLine(["sudo", "memtend", ...process.argv.slice(2)])}`
        : `Check the path given by ${found.origin}; the file must be text, saved as UTF-8.`;
    throw usageError(`cannot read the config ${found.file}: ${messageOf(error)}.`, next);
  }
  return parseConfig(text, found);
}

export function parseConfig(text: string, found: FoundConfig): Config {
  return buildConfig(parseIni(text, found.file), found);
}

function buildConfig(typed: unknown, { file, origin }: FoundConfig): Config {
  const schema = configSchema(dirname(file));
  const result = v.safeParse(schema, typed);
  if (!result.success) throw describeIssue(result.issues[0], schema, file);
  const { store, ...settings } = result.output;
  const places = defaultPlaces(file);
  const state_dir = settings.state_dir ?? places.state;
  const dir = settings.backup.dir ?? places.backups ?? join(state_dir, "backups");
  const sections = Object.entries(store).map(([name, entry]) => ({ ...entry, name }));
  const stores = sections.filter(holdsFacts);
  const snapshots = sections.flatMap(({ name, snapshot }) => (snapshot === undefined ? [] : [{ name, snapshot }]));
  return { ...settings, file, origin, state_dir, backup: { ...settings.backup, dir }, stores, snapshots };
}

interface Shape {
  wrapped?: Shape;
  entries?: Record<string, Shape | object>;
  value?: Shape;
}

function describeIssue(issue: v.BaseIssue<unknown>, schema: Shape, file: string): Error {
  const keys = (issue.path ?? []).map((step) => String(step.key));
  const key = keys.pop() ?? "";
  const isSection = typeof issue.path?.at(-1)?.value === "object";
  const what = isSection
    ? `[${[...keys, key].join(".")}]`
    : `\`${key}\`${keys.length ? ` under [${keys.join(".")}]` : ""}`;
  if (issue.type !== "strict_object")
    return usageError(`${file}: ${what} ${issue.message}.`, "Correct it, then run: memtend doctor");
  if (issue.expected !== "never") {
    return usageError(
      `${file}: ${what} is out of place.`,
      "Put each key under its section, as in [store.agent] or [prune].",
    );
  }
  const parent = keys.reduce<Shape>((shape, step) => {
    const child: Shape = shape.entries?.[step] ?? shape.value ?? {};
    return child.wrapped ?? child;
  }, schema);
  const known = Object.keys(parent.entries ?? {});
  return usageError(
    `${file}: ${what} is unknown.`,
    `Did you mean \`${closest(key, known)}\`? Known here: ${known.join(", ")}.`,
  );
}

/** The stores that a command covers: the one named, or all. */
export function chooseStores(config: Config, name?: string): StoreConfig[] {
  if (name === undefined) return config.stores;
  const store = config.stores.find((entry) => entry.name === name);
  if (store) return [store];
  throw usageError(
    `there is no store "${name}".`,
    `Use --store with one of: ${config.stores.map((entry) => entry.name).join(", ")}`,
  );
}

/** The store that a command writes to or recalls from: the one named, or the first. */
export function chooseStore(config: Config, name?: string): StoreConfig {
  const [store] = chooseStores(config, name);
  if (store) return store;
  throw usageError(
    `${config.file} names no store of facts.`,
    "Add a section [store.agent] with a line `path = /path/to/memory.db`.",
  );
}

/** Where the user would correct `key` for a store, to start an error's next step. */
export function whereToSet(config: Config, store: StoreConfig, key: string): string {
  return config.file ? `\`${key}\` under [store.${store.name}] in ${config.file}` : "--db";
}
