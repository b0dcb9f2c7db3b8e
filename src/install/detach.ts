import { snapshotSqlite } from "../backups/sqlite.js";
import { takeBackup } from "../backups/take.js";
import { explain, MemtendError } from "../base/errors.js";
import { sqlBlock } from "../base/sql-files.js";
import type { Config } from "../config/schema.js";
import { withLock } from "../state/lock.js";
import { setSetting, withState } from "../state/state.js";
import { withStore } from "../stores/open.js";
import { adoptionKey } from "../stores/sqlite/adopt.js";
import { connect } from "../stores/sqlite/connect.js";
import { dropObjects, formatVersion, replaceView, viewState } from "../stores/sqlite/objects.js";
import type { Store } from "../stores/sqlite/store.js";

export interface Detachment {
  store: string;
  path: string;
  /** The backup taken first. It has the trash, the holds and the log. */
  backup?: string;
  /** Held facts, which are marked as expired so that the agent still doesn't see them. */
  held: string[];
  /** Live facts whose expiry the plain view takes for past. */
  misread: number;
  trash: number;
}

/** Returns each adopted store to plain. Every row of `memory` stays, and no hidden one is served again. */
export async function detach(config: Config, dryRun: boolean): Promise<Detachment[]> {
  const results: Detachment[] = [];
  for (const entry of config.stores) {
    const store = connect(config, entry, dryRun);
    try {
      if (formatVersion(store) === 0) continue;
      const options = { dryRun, doing: "detach" };
      results.push(await withStore(config, entry, options, dryRun ? survey : detachStore));
    } catch (error) {
      throw explain(error, `detach store "${entry.name}"`);
    } finally {
      store.close();
    }
  }
  return results;
}

function detachStore(store: Store): Promise<Detachment> {
  return withLock(store.config, "adoption", async () => {
    const snapshot = (folder: string) => snapshotSqlite(store.db, store.name, folder);
    const { folder } = await takeBackup(store.config, [{ name: store.name, kind: "sqlite", snapshot }], "detach");
    const result = store.transact(() => {
      const found = survey(store);
      const view = plainView(store);
      store.db.exec(statement(store, "settle"));
      dropObjects(store);
      if (view) replaceView(store, view);
      return found;
    });
    withState(store.config, (state) => setSetting(state, adoptionKey(store), undefined));
    return { ...result, backup: folder };
  });
}

function statement(store: Store, name: string): string {
  const sql = sqlBlock("detach.sql", name).replace("PLAINLY_LIVE", sqlBlock("detach.sql", "plainly_live"));
  return store.expand(sql.replace(/\bKEY\b/g, store.rowKey()));
}

function survey(store: Store): Detachment {
  requireNoDependants(store);
  store.db.exec(statement(store, "survey"));
  return {
    store: store.name,
    path: store.db.name,
    held: store.column<string>("SELECT CAST(id AS TEXT) FROM temp.differing WHERE NOT live AND NOT expired"),
    misread:
      store.value<number>(
        `SELECT count(*) FROM temp.differing AS d JOIN memory AS m ON m.${store.rowKey()} = d.key
         WHERE d.live AND m.expires_at <= datetime('now')`,
      ) ?? 0,
    trash: store.value<number>("SELECT count(*) FROM memtend_trash") ?? 0,
  };
}

/** The plain view in place of memtend's. A view of the user's keeps all but memtend's rules. */
function plainView(store: Store): string | undefined {
  if (!viewState(store).startsWith("theirs")) return sqlBlock("plain.sql", "view");
  const theirs = store.value<string>("SELECT sql FROM main.sqlite_schema WHERE name = 'live_memory' COLLATE NOCASE");
  const plain = theirs?.replaceAll(store.expand("{live memory}"), `(${sqlBlock("detach.sql", "plainly_live")})`);
  return plain === theirs ? undefined : plain;
}

function requireNoDependants(store: Store): void {
  const ours = store.column<string>("SELECT name FROM main.sqlite_schema WHERE name GLOB 'memtend_*'");
  const view = plainView(store);
  const dependant = store
    .prepare<{ name: string; sql: string }>(
      "SELECT name, sql FROM main.sqlite_schema WHERE type IN ('view', 'trigger') AND name NOT GLOB 'memtend_*'",
    )
    .all()
    .find(({ name, sql }) => {
      const text = (name.toLowerCase() === "live_memory" ? (view ?? sql) : sql).toLowerCase();
      return ours.some((table) => text.includes(table));
    });
  if (!dependant) return;
  throw new MemtendError(
    `cannot detach store "${store.name}": your own ${dependant.name} uses memtend's tables, and would break.`,
    "Drop it or write it without them, then run the command again.",
  );
}
