import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Finding, Found, Places } from "../adapter.js";
import { withFile } from "./database.js";
import { historyTable, idsInHistory } from "./history.js";
import { collectionsIn, isQdrant, pythonLayout, readMeta, VECTOR_FILE } from "./layout.js";
import { isVectorFile, memoriesIn } from "./points.js";

/** A file that can't be read is not what we are looking for. */
function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

const holdsVectors = (file: string) => attempt(() => withFile(file, isVectorFile));

/** Erase and restore would rewrite it, so a history in another folder must know one of these memories. */
function belongTogether(history: string, vectors: string): boolean {
  const known = idsInHistory(history);
  let empty = true;
  for (const points of existsSync(vectors) ? memoriesIn(vectors) : []) {
    if (points.some(({ id }) => known.has(id))) return true;
    empty &&= points.length === 0;
  }
  return empty;
}

/** The stores in a vector file or Qdrant folder. `folders` are where their history and their mem0 may be. */
function describe(vectors: string, folders: string[]): Found[] {
  const python = !vectors.endsWith(".db") && !holdsVectors(vectors);
  const [name, table] = python ? ["history.db", "history"] : ["memory.db", "memory_history"];
  const runner = python
    ? folders.flatMap((folder) => [".venv", "venv"].map((venv) => join(folder, venv, "bin/python"))).find(existsSync)
    : folders.find((folder) => existsSync(join(folder, "node_modules/mem0ai")));
  const collections = python ? (attempt(() => collectionsIn(vectors)) ?? ["mem0"]) : ["mem0"];

  return collections.map((collection) => {
    const file = python ? pythonLayout(vectors, collection, "").vectors : vectors;
    const beside = (history: string) => [vectors, dirname(vectors)].includes(dirname(history));
    const history = folders
      .map((folder) => join(folder, name))
      .find((each) => attempt(() => historyTable(each) === table && (beside(each) || belongTogether(each, file))));
    // The folder above a Qdrant folder may be /tmp, which is not the store's.
    const path = python && !(history && dirname(history) === dirname(vectors)) ? vectors : dirname(vectors);
    const settings = attempt(() => readMeta(vectors).collections[collection]);
    const text = "It was made without on_disk = true, and mem0 up to 1.0.7 then wipes it at every start.";
    const wiped = python && settings && !settings.vectors?.on_disk && !settings.sparse_vectors;
    return {
      name: collection === "mem0" ? "mem0" : `mem0-${collection}`,
      keys: {
        path,
        ...((python || basename(vectors) !== VECTOR_FILE) && { vectors }),
        ...(history && { history }),
        ...((collections.length > 1 || collection !== "mem0") && { collection }),
        ...(runner && { [python ? "python" : "node_project"]: runner }),
      },
      risks: wiped ? [{ topic: "wiped-at-start", text }] : [],
    };
  });
}

function vectorsIn(folder: string): string[] {
  const npm = [join(folder, VECTOR_FILE)].filter(holdsVectors);
  return [...npm, ...[folder, join(folder, "qdrant")].filter(isQdrant)];
}

function usualPlaces({ home, cwd, root, env }: Places) {
  const own = [...(env.MEM0_DIR ? [resolve(cwd, env.MEM0_DIR)] : []), join(home, ".mem0")];
  const projects = [cwd, join(root, "srv/agent")];
  const temporary = [join(root, "tmp"), ...(env.TMPDIR ? [env.TMPDIR] : [])].map((folder) => join(folder, "qdrant"));
  return { own, projects, temporary };
}

export function discoverMem0(places: Places): Found[] {
  const { own, projects, temporary } = usualPlaces(places);
  const all = new Set([...own.flatMap(vectorsIn), ...temporary.filter(isQdrant), ...projects.flatMap(vectorsIn)]);
  const found = [...all].flatMap((vectors) =>
    describe(vectors, [...(temporary.includes(vectors) ? [] : [dirname(vectors)]), ...own, ...projects]),
  );
  const alone = [...new Set(own)]
    .map((folder) => join(folder, "history.db"))
    .filter((history) => !found.some(({ keys }) => keys.history === history))
    .flatMap((history) => withoutVectors(history, temporary.at(-1) as string));
  return [...found, ...alone];
}

/** Python's mem0 keeps its history in the home folder, and by default its memories where a reboot loses them. */
function withoutVectors(history: string, vectors: string): Found[] {
  if (!attempt(() => idsInHistory(history).size)) return [];
  const risk: Finding = {
    topic: "lost",
    text: `Only its history is here. Unless the agent keeps its memories elsewhere, they were in ${vectors}, and are gone.`,
  };
  return [{ name: "mem0", keys: { path: dirname(history), history }, risks: [risk] }];
}

/** The store that a folder is or holds, or that a file is part of. */
export function recogniseMem0(path: string, places: Places): Found | undefined {
  const folder = statSync(path).isDirectory() ? path : dirname(path);
  const table = folder !== path && attempt(() => historyTable(path));
  let candidates = vectorsIn(folder);
  if (table) candidates = candidates.filter((vectors) => isQdrant(vectors) === (table === "history"));
  else if (basename(path) === "storage.sqlite") candidates = [resolve(folder, "../..")].filter(isQdrant);
  else if (basename(path) === "meta.json") candidates = [folder].filter(isQdrant);
  else if (folder !== path) candidates = [path.replace(/_entities\.db$/, ".db")].filter(holdsVectors);

  const { own, projects } = usualPlaces(places);
  const found = candidates.flatMap((vectors) => describe(vectors, [vectors, dirname(vectors), ...own, ...projects]));
  const collection = basename(folder).replace(/_entities$/, "");
  if (found.length > 0) return found.find(({ keys }) => keys.collection === collection) ?? found[0];
  if (!table && folder !== path) return undefined;
  // By default a history lies apart from its vectors.
  return discoverMem0({ ...places, env: { ...places.env, MEM0_DIR: folder } })
    .filter(({ risks }) => !table || !risks?.some(({ topic }) => topic === "lost"))
    .find(({ keys }) => keys.history && [keys.history, dirname(keys.history)].includes(path));
}
