import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Config, StoreConfig } from "../../config/schema.js";
import { counted } from "../../text/figures.js";
import type { Adapter, Erasure, Kind, Pull, Row } from "../adapter.js";
import { fileStamp, fingerprint } from "../files/fingerprint.js";
import { locate } from "../files/location.js";
import { storePath } from "../sqlite/connect.js";
import { discoverGraphs, recogniseGraph } from "./find.js";
import { isEntity, linesOf, readGraph } from "./graph.js";

const BATCH = 2000;

export const kind: Kind = {
  open: openGraph,
  discover: async (places) => discoverGraphs(places),
  recognise: async (path) => recogniseGraph(path),
};

/** The file of the MCP reference server. It is never changed: the server takes no lock, so either could undo the other. */
function openGraph(entry: StoreConfig, config: Config): Adapter {
  const live = () => locate(config, entry).path;
  const saved = (folder: string) => join(folder, readdirSync(folder)[0] ?? "memory.jsonl");
  return {
    carries: [],
    hides: [],
    read: (pull) => readObservations(live(), pull),
    files: () => [storePath(config, entry)].filter((path) => existsSync(path)),
    async snapshot(folder) {
      const content = await readGraph(live());
      writeFileSync(join(folder, basename(live())), content, { mode: 0o600 });
      return { files: [basename(live())], rows: countObservations(content) };
    },
    verify: async (folder) => countObservations(readFileSync(saved(folder))),
    eraseInSnapshot: async (folder, erasure) => eraseIn(saved(folder), erasure),
    async audit() {
      let count = 0;
      for (const { value } of linesOf(await readGraph(live())))
        if (typeof value === "object" && !isEntity(value)) count++;
      const text = `It also has ${counted(count, "relation")}. Those are backed up, but are not facts, and are not imported.`;
      return count > 0 ? [{ topic: "not-facts", count, text }] : [];
    },
  };
}

async function readObservations(path: string, pull: Pull): Promise<string | undefined> {
  const stamp = fileStamp(path);
  if (stamp !== undefined && stamp === pull.cursor) {
    pull.keepRest();
    return stamp;
  }
  let rows: Row[] = [];
  const lines = { good: 0, broken: 0 };
  for (const { number, bytes, value } of linesOf(await readGraph(path))) {
    if (value === "broken") {
      lines.broken++;
      pull.warn(`${path}, line ${number}, is not an entity or a relation in UTF-8 JSON. It was left as it is.`);
      // Its facts have not been deleted, only made unreadable.
      const name = /"name"\s*:\s*"((?:[^"\\]|\\.){0,1000})"/.exec(bytes.toString())?.[1];
      if (name !== undefined) pull.keepFile(fingerprint(name));
    } else if (value) lines.good++;
    if (!isEntity(value)) continue;
    const entity_type = typeof value.entityType === "string" ? value.entityType : null;
    const shared = {
      version: fingerprint(entity_type, path),
      file: fingerprint(JSON.stringify(value.name).slice(1, -1)),
      subject: value.name,
      source: `agent:${path}`,
      extra: { entity_type },
    };
    for (const fact of value.observations) rows.push({ ...shared, id: fingerprint(value.name, fact), fact });
    if (rows.length < BATCH) continue;
    pull.put(rows);
    rows = [];
  }
  if (lines.broken > 0 && lines.good === 0)
    throw new Error(`no line of ${path} is an entity or a relation in UTF-8 JSON`);
  pull.put(rows);
  return lines.broken > 0 ? undefined : stamp;
}

function countObservations(content: Buffer): number {
  let count = 0;
  for (const { value } of linesOf(content)) if (isEntity(value)) count += new Set(value.observations).size;
  return count;
}

function eraseIn(path: string, { ids, matches }: Erasure): boolean {
  const erased = new Set(ids);
  const content = readFileSync(path);
  const kept = [...linesOf(content)].map(({ bytes, value }) => {
    if (!isEntity(value)) return matches(bytes.toString()) ? Buffer.alloc(0) : bytes;
    if (matches(value.name)) return Buffer.alloc(0);
    const observations = value.observations.filter(
      (fact) => !erased.has(fingerprint(value.name, fact)) && !matches(fact),
    );
    if (observations.length === value.observations.length) return bytes;
    return Buffer.from(JSON.stringify({ ...value, observations }) + (/\r?\n$/.exec(bytes.toString())?.[0] ?? ""));
  });
  const after = Buffer.concat(kept);
  if (after.equals(content)) return false;
  writeFileSync(path, after);
  return true;
}
