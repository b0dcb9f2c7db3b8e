import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { MemtendError, messageOf, usageError } from "../../base/errors.js";
import type { StoreConfig } from "../../config/schema.js";

/** Where the files of a local store are, or would be. Each of the three is a SQLite file. */
export interface Layout {
  vectors: string;
  entities: string;
  history: string;
  /** Only for Python. */
  qdrant?: { folder: string; collection: string };
}

export type Keys = Pick<StoreConfig, "name"> &
  Partial<Pick<StoreConfig, "path" | "vectors" | "history" | "collection" | "python" | "node_project">>;

export interface QdrantMeta {
  collections: Record<string, { vectors?: { on_disk?: boolean }; sparse_vectors?: unknown }>;
  aliases: object;
}

export const VECTOR_FILE = "vector_store.db";

export const metaFile = (folder: string) => join(folder, "meta.json");

export function isQdrant(folder: string): boolean {
  return existsSync(metaFile(folder)) && existsSync(join(folder, "collection"));
}

export function readMeta(folder: string): QdrantMeta {
  if (!existsSync(metaFile(folder))) return { collections: {}, aliases: {} };
  try {
    const meta = JSON.parse(readFileSync(metaFile(folder), "utf8"));
    return { ...meta, collections: Object.fromEntries(Object.entries(meta.collections)) };
  } catch (error) {
    throw new MemtendError(
      `cannot read ${metaFile(folder)}: ${messageOf(error)}.`,
      "If it is damaged, remove it and run: memtend restore",
    );
  }
}

/** The collections of a Qdrant folder that hold memories. */
export function collectionsIn(folder: string): string[] {
  return Object.keys(readMeta(folder).collections).filter((name) => !/_entities$|^mem0_?migrations$/.test(name));
}

function npmLayout(vectors: string, history: string): Layout {
  return { vectors, entities: vectors.replace(/\.db$/, "_entities.db"), history };
}

export function pythonLayout(folder: string, collection: string, history: string): Layout {
  const storage = (name: string) => join(folder, "collection", name, "storage.sqlite");
  const qdrant = { folder, collection };
  return { vectors: storage(collection), entities: storage(`${collection}_entities`), history, qdrant };
}

/** Finds a store's files. What can't be told because they are missing is taken from a `snapshot` of them. */
export function findLayout(keys: Keys, snapshot?: Layout): Layout {
  const folder = keys.path ?? (keys.vectors && dirname(keys.vectors));
  if (!folder) {
    throw usageError(
      `store "${keys.name}" has no path.`,
      `Set \`path\` under [store.${keys.name}] to mem0's folder, or \`url\` to its server. To find it: memtend discover`,
    );
  }
  const vectors = keys.vectors ?? findVectors(keys, folder, snapshot);
  const history = (...usual: [string, ...string[]]) => keys.history ?? usual.find(existsSync) ?? usual[0];
  const python = statSync(vectors, { throwIfNoEntry: false })?.isDirectory() ?? !vectors.endsWith(".db");
  if (!python) {
    return npmLayout(vectors, history(join(folder, "memory.db"), join(keys.node_project ?? folder, "memory.db")));
  }
  const collections = keys.collection ? [keys.collection] : collectionsIn(vectors);
  if (collections.length > 1) {
    throw usageError(
      `store "${keys.name}": ${vectors} has the collections ${collections.join(", ")}.`,
      `Name one with \`collection\` under [store.${keys.name}]; each of the others can be a store of its own.`,
    );
  }
  const collection = collections[0] ?? snapshot?.qdrant?.collection ?? "mem0";
  return pythonLayout(vectors, collection, history(join(folder, "history.db"), join(dirname(vectors), "history.db")));
}

function findVectors(keys: Keys, folder: string, snapshot: Layout | undefined): string {
  const npm = join(folder, VECTOR_FILE);
  const nested = join(folder, "qdrant");
  if (statSync(folder, { throwIfNoEntry: false })?.isFile()) {
    throw usageError(
      `store "${keys.name}": ${folder} is a file.`,
      `Set \`path\` under [store.${keys.name}] to mem0's folder, and \`vectors\` and \`history\` to its files.`,
    );
  }
  const found = [existsSync(npm) && npm, [folder, nested].find(isQdrant)].filter((path) => typeof path === "string");
  if (found.length > 1) {
    throw usageError(
      `store "${keys.name}": ${folder} has the files of both npm's mem0 and Python's.`,
      `Set \`vectors\` under [store.${keys.name}] to ${found.join(" or ")}.`,
    );
  }
  if (found[0]) return found[0];
  if (snapshot?.qdrant && snapshot.qdrant.folder === dirname(snapshot.history)) return folder;
  return (snapshot ? snapshot.qdrant : keys.python) ? nested : npm;
}

/** A snapshot is itself a store's folder, with the usual names. It keeps whether `path` is the Qdrant folder. */
export function snapshotLayout(folder: string, keys: Keys, { qdrant }: Layout): Layout {
  if (!qdrant) return npmLayout(join(folder, VECTOR_FILE), join(folder, "memory.db"));
  const copy = qdrant.folder === keys.path ? folder : join(folder, "qdrant");
  return pythonLayout(copy, qdrant.collection, join(folder, "history.db"));
}

/** The files that exist, with what SQLite and a restore leave beside them. */
export function filesOf(databases: string[], qdrantFolder?: string): string[] {
  const all = databases.flatMap((file) => ["", "-journal", "-wal", ".damaged"].map((suffix) => file + suffix));
  return [...new Set(qdrantFolder ? [...all, metaFile(qdrantFolder)] : all)].filter(existsSync);
}
