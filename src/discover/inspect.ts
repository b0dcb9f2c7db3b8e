import { resolve } from "node:path";
import { explain, MemtendError } from "../base/errors.js";
import { recognise } from "./found.js";
import { type Overview, overviewOf } from "./overview.js";
import { readSqlite, sqliteShape } from "./sqlite-file.js";
import { type Survey, survey } from "./survey.js";

export interface Inspection {
  path: string;
  /** The file itself if it is SQLite; for mem0's folder, its history. */
  databases: Overview[];
  /** Null for a SQLite file that is no store that memtend knows. */
  store: Survey | null;
}

/** Describes any SQLite file, and audits a store of a known kind. It needs no config, and changes no byte. */
export async function inspect(typed: string): Promise<Inspection> {
  const path = resolve(typed);
  try {
    const found = await recognise(path);
    const store = found ? await survey(found) : null;
    const databases: Overview[] = [];
    // A vector file's rows say nothing to a reader, and the audit has counted them.
    const histories = store?.kind === "mem0" ? [store.keys.history ?? []].flat() : [];
    for (const file of (await sqliteShape(path)) ? [path] : histories) {
      if (await sqliteShape(file)) databases.push(await readSqlite(file, (db) => overviewOf(db, file)));
    }
    if (store || databases.length > 0) return { path, databases, store };
  } catch (error) {
    const { message, exitCode } = explain(error, `inspect ${path}`);
    throw error instanceof MemtendError
      ? error
      : new MemtendError(message, "Check that you may read it, and that it is whole.", exitCode, error);
  }
  throw new MemtendError(
    `${path} is not a SQLite file, Markdown notes, an MCP memory file or a mem0 folder.`,
    "Check the path, or find your stores: memtend discover",
  );
}
