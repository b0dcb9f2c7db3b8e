import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { Places } from "../stores/adapter.js";
import { loadKind, mirroredKinds } from "../stores/kinds.js";
import { type FoundStore, placesHere, sectionName, sqliteStore } from "./found.js";
import { sqliteShape } from "./sqlite-file.js";
import { type Survey, survey } from "./survey.js";

/** A larger store would take most of the ten seconds that `discover` may. `inspect` audits any. */
const AUDIT_UP_TO = 50_000;

export interface DiscoverOptions {
  /** In place of this process's own home, working folder, root and environment. */
  places?: Partial<Places>;
}

/** Looks in the usual places, and reads each store that it finds. It changes nothing. Root looks in every home. */
export async function discover(options: DiscoverOptions = {}): Promise<Survey[]> {
  const places = { ...placesHere(), ...options.places };
  places.root = resolve(places.root);
  const otherHomes = process.getuid?.() === 0 ? entriesOf(join(places.root, "home")) : [];
  const found = await discoverSqlite(places);
  for (const where of [places, ...otherHomes.map((home) => ({ ...places, home, env: {} }))]) {
    for (const kind of mirroredKinds()) {
      const stores = (await (await loadKind(kind)).discover?.(where)) ?? [];
      found.push(...stores.map((store) => ({ ...store, kind })));
    }
  }

  // Of two sightings of one store, the fuller stands: only its owner's home has its history.
  const distinct = new Map<string, FoundStore>();
  for (const store of found) {
    const { path, vectors, collection } = store.keys;
    const key = [store.kind, realpathSync(path), vectors, collection].join();
    if (Object.keys(store.keys).length > Object.keys(distinct.get(key)?.keys ?? {}).length) distinct.set(key, store);
  }
  const names = new Set<string>();
  const surveys: Survey[] = [];
  for (const store of distinct.values()) {
    let name = sectionName(store.name);
    for (let copy = 2; names.has(name); copy++) name = `${sectionName(store.name)}-${copy}`;
    names.add(name);
    surveys.push(await survey({ ...store, name }, AUDIT_UP_TO));
  }
  return surveys.sort((a, b) => a.owner.uid - b.owner.uid);
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder)
      .sort()
      .map((name) => join(folder, name));
  } catch {
    return [];
  }
}

async function discoverSqlite({ root, cwd }: Places): Promise<FoundStore[]> {
  const inAgent = entriesOf(join(root, "srv/agent"));
  const found: FoundStore[] = [];
  for (const path of [...inAgent, ...inAgent.flatMap(entriesOf), ...entriesOf(cwd)]) {
    if (!/\.(db|sqlite3?)$/i.test(path)) continue;
    // A file that this user can't open is a store if its name says so; reading it then gives the reason.
    const shape = await sqliteShape(path).catch(() =>
      basename(path) === "memory.db" && existsSync(path) ? "store" : undefined,
    );
    if (shape === "store")
      found.push({ ...sqliteStore(path), ...(basename(path) === "memory.db" && { name: "agent" }) });
  }
  return found;
}
