import { existsSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { Exit, MemtendError } from "../../base/errors.js";
import { createFile } from "../files/create.js";
import { HISTORY_TABLES, VECTOR_TABLES, withFile } from "./database.js";
import { conversationOf } from "./erase.js";
import { followHistory, historyTable } from "./history.js";
import { filesOf, findLayout, type Keys, type Layout, metaFile, readMeta, snapshotLayout } from "./layout.js";
import { LOCKED, unlessLocked } from "./lock.js";
import { factOf, scopeOf } from "./memory.js";
import { findMemories, isVectorFile, memoriesIn } from "./points.js";
import { copyTables, restoreTables } from "./tables.js";

export const databasesOf = ({ vectors, entities, history }: Layout) => [vectors, entities, history];

export async function snapshotFiles(keys: Keys, live: Layout, folder: string) {
  const copy = snapshotLayout(folder, keys, live);
  const copyHistory = (keys.history || historyTable(live.history)) && followHistory(live.history);
  await copyTables(live.vectors, copy.vectors, VECTOR_TABLES);
  const lastWrite = existsSync(`${live.vectors}-wal`) ? Date.now() : statSync(live.vectors).mtimeMs;
  if (existsSync(live.entities)) await copyTables(live.entities, copy.entities, VECTOR_TABLES);
  if (copyHistory) {
    await copyHistory(copy.history, lastWrite, async (ids) => {
      return new Map([...findMemories(copy.vectors, ids)].map(([id, { payload }]) => [id, factOf(payload)]));
    });
  }
  if (live.qdrant && copy.qdrant) {
    const own = [live.qdrant.collection, `${live.qdrant.collection}_entities`];
    const kept = Object.entries(readMeta(live.qdrant.folder).collections).filter(([name]) => own.includes(name));
    const meta = { collections: Object.fromEntries(kept), aliases: {} };
    writeFileSync(metaFile(copy.qdrant.folder), JSON.stringify(meta), { mode: 0o600 });
  }
  const files = filesOf(databasesOf(copy), copy.qdrant?.folder).map((file) => relative(folder, file));
  return { files, rows: verifyFiles(copy) };
}

export function checkFile(file: string): void {
  const verdict = withFile(file, (db) => db.pragma("integrity_check", { simple: true }));
  if (verdict !== "ok")
    throw new MemtendError(`${file} is damaged (${verdict}).`, "Use another backup: memtend backups");
}

/** Checks a snapshot, and counts its memories. */
export function verifyFiles(copy: Layout): number {
  for (const file of databasesOf(copy).filter(existsSync)) checkFile(file);
  const ids = new Set<string>();
  for (const points of memoriesIn(copy.vectors)) for (const { id } of points) ids.add(id);
  return ids.size;
}

export async function restoreFiles(keys: Keys, copy: Layout): Promise<void> {
  verifyFiles(copy);
  const live = findLayout(keys, copy);
  if (live.qdrant?.collection !== copy.qdrant?.collection) {
    const name = ({ qdrant }: Layout) => (qdrant ? `Python's collection ${qdrant.collection}` : "npm's mem0");
    throw new MemtendError(
      `the backup of store "${keys.name}" is of ${name(copy)}, and the store is now ${name(live)}.`,
      "Restore it elsewhere: memtend restore --to DIR",
    );
  }
  if (live.qdrant) createFile(join(live.qdrant.folder, ".lock"));
  const restored = await unlessLocked(live, async () => {
    if (live.qdrant && copy.qdrant) {
      const meta = readMeta(live.qdrant.folder);
      Object.assign(meta.collections, readMeta(copy.qdrant.folder).collections);
      const { default: writeAtomically } = await import("write-file-atomic");
      await writeAtomically(metaFile(live.qdrant.folder), JSON.stringify(meta), ownerOf(live.qdrant.folder));
    }
    const own = () => ownersIn([live.vectors, copy.vectors]);
    restoreTables([
      { live: live.vectors, copy: copy.vectors, tables: VECTOR_TABLES },
      ...(live.entities === live.vectors ? [] : [{ live: live.entities, copy: copy.entities, tables: VECTOR_TABLES }]),
      ...(existsSync(copy.history) ? [{ live: live.history, copy: copy.history, tables: HISTORY_TABLES, own }] : []),
    ]);
    return true;
  });
  if (!restored) {
    throw new MemtendError(
      `cannot restore store "${keys.name}": ${LOCKED}.`,
      "Stop the agent, then restore.",
      Exit.busy,
    );
  }
}

/** Python's mem0 gives all of a user's stores one history by default. Only the memories tell whose its rows are. */
function ownersIn(vectorFiles: string[]) {
  const own = { memory_id: new Set<string>(), session_scope: new Set<string>() };
  for (const file of vectorFiles.filter((each) => withFile(each, isVectorFile))) {
    for (const points of memoriesIn(file, (id) => id && own.memory_id.add(id))) {
      for (const { id, payload } of points) {
        own.memory_id.add(id);
        own.session_scope.add(conversationOf(scopeOf(payload)));
      }
    }
  }
  return own;
}

/** A meta.json that exists keeps its owner; a new one gets the folder's. */
function ownerOf(folder: string) {
  const { uid, gid } = statSync(folder);
  return existsSync(metaFile(folder)) ? {} : { chown: { uid, gid } };
}
