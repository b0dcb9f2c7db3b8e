import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Store } from "../../stores/sqlite/store.js";

/** Where restores are planned: a private folder, and the copies that are open in it. */
export interface Workspace {
  folder: string;
  open: Store[];
}

export async function withWorkspace<T>(parent: string, work: (workspace: Workspace) => Promise<T>): Promise<T> {
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  const workspace: Workspace = { folder: mkdtempSync(join(parent, ".memtend-restore-")), open: [] };
  try {
    return await work(workspace);
  } finally {
    for (const store of workspace.open) store.close();
    rmSync(workspace.folder, { recursive: true, force: true });
  }
}
