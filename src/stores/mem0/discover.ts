import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Finding, Found, Places } from "../adapter.js";
import { withFile } from "./database.js";
import { historyTable } from "./history.js";
import { collectionsIn, isQdrant, readMeta, VECTOR_FILE } from "./layout.js";
import { isVectorFile } from "./points.js";

/** A file that can't be read as SQLite is not what we are looking for. */
function orFalse(test: () => boolean): boolean {
  try {
    return test();
  } catch {
    return false;
  }
}

const holdsVectors = (file: string) => orFalse(() => withFile(file, isVectorFile));

function describe(vectors: string, folders: string[]): Found[] {
  const python = isQdrant(vectors);
  const [name, table] = python ? ["history.db", "history"] : ["memory.db", "memory_history"];
  const history = folders
    .map((folder) => join(folder, name))
    .find((file) => orFalse(() => historyTable(file) === table));
  // The folder above a Qdrant folder may be /tmp, which is not the store's.
  const path = python && (!history || dirname(history) !== dirname(vectors)) ? vectors : dirname(vectors);
  const runner = python
    ? folders.flatMap((folder) => [".venv", "venv"].map((venv) => join(folder, venv, "bin/python"))).find(existsSync)
    : folders.find((folder) => existsSync(join(folder, "node_modules/mem0ai")));
  const keys = {
    path,
    vectors,
    ...(history && { history }),
    ...(runner && { [python ? "python" : "node_project"]: runner }),
  };
  const where = python ? "in MEM0_DIR or ~/.mem0" : "in the agent's working folder";
  const risks: Finding[] = history
    ? []
    : [
        {
          topic: "no-history",
          text: `its ${name}, usually ${where}, was not found; set \`history\`, or backups and erase miss it`,
        },
      ];
  if (!python) return [{ name: "mem0", keys, risks }];

  const { collections } = readMeta(vectors);
  return collectionsIn(vectors).map((collection) => {
    const { vectors: settings, sparse_vectors } = collections[collection] ?? {};
    const text = "it was made without on_disk = true, and mem0 up to 1.0.7 then wipes it at every start";
    return {
      name: collection === "mem0" ? "mem0" : `mem0-${collection.replace(/[^\w-]/g, "-").slice(0, 50)}`,
      keys: { ...keys, collection },
      risks: settings?.on_disk || sparse_vectors ? risks : [...risks, { topic: "wiped-at-start", text }],
    };
  });
}

function vectorsIn(folder: string): string[] {
  const npm = [join(folder, VECTOR_FILE)].filter(holdsVectors);
  return [...npm, ...[folder, join(folder, "qdrant")].filter(isQdrant)];
}

export function discoverMem0({ home, cwd, root, env }: Places): Found[] {
  const own = [...(env.MEM0_DIR ? [resolve(cwd, env.MEM0_DIR)] : []), join(home, ".mem0")];
  const projects = [cwd, join(root, "srv/agent")];
  const temporary = [join(root, "tmp"), ...(env.TMPDIR ? [env.TMPDIR] : [])].map((folder) => join(folder, "qdrant"));
  const inDefaultPlace = new Set([...own.flatMap(vectorsIn), ...temporary.filter(isQdrant)]);
  return [...new Set([...inDefaultPlace, ...projects.flatMap(vectorsIn)])].flatMap((vectors) => {
    const near = temporary.includes(vectors) ? [] : [dirname(vectors)];
    return describe(vectors, [...near, ...own, ...(inDefaultPlace.has(vectors) ? projects : [])]);
  });
}

/** The store that a folder is or holds, or that a file is part of. */
export function recogniseMem0(path: string): Found | undefined {
  const folder = statSync(path).isDirectory() ? path : dirname(path);
  let candidates = vectorsIn(folder);
  if (folder !== path) {
    const table = orFalse(() => historyTable(path) !== undefined) && historyTable(path);
    if (table) candidates = candidates.filter((vectors) => isQdrant(vectors) === (table === "history"));
    else if (basename(path) === "storage.sqlite") candidates = [resolve(folder, "../..")].filter(isQdrant);
    else if (basename(path) === "meta.json") candidates = [folder].filter(isQdrant);
    else candidates = [path.replace(/_entities\.db$/, ".db")].filter(holdsVectors);
  }
  const found = candidates.flatMap((vectors) => describe(vectors, [vectors, dirname(vectors)]));
  return found.find(({ keys }) => keys.collection === basename(folder).replace(/_entities$/, "")) ?? found[0];
}
