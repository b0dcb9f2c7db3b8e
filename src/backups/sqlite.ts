import { join } from "node:path";
import { type Database, openDatabase } from "../base/database.js";
import type { Snapshot } from "./take.js";

/** Copies an open store into `folder`, and checks the copy. */
export async function snapshotSqlite(db: Database, name: string, folder: string): Promise<Snapshot> {
  const file = `${name}.db`;
  db.prepare("VACUUM INTO ?").run(join(folder, file));
  const copy = openDatabase(join(folder, file), { readonly: true });
  try {
    const verdict = copy.pragma("integrity_check", { simple: true });
    if (verdict !== "ok") throw new Error(`the copy is damaged (${verdict})`);
    return { files: [file], rows: copy.prepare("SELECT count(*) FROM memory").pluck().get() as number };
  } finally {
    copy.close();
  }
}
