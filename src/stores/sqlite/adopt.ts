import { snapshotSqlite } from "../../backups/sqlite.js";
import { takeBackup } from "../../backups/take.js";
import { sqlBlock } from "../../base/sql-files.js";
import { stamp } from "../../base/time.js";
import { setSetting, withState } from "../../state/state.js";
import { formatVersion, installObjects, migrate, standInTables } from "./objects.js";
import { recordCount } from "./reconcile.js";
import type { Store } from "./store.js";

/** Set in the state while a store is adopted. It tells a store that lost our tables from one that never had them. */
export function adoptionKey(store: Store): string {
  return `adopted ${store.name} ${store.db.name}`;
}

/** The verified backup that comes before adoption. Returns its folder. */
export async function backUpPlain(store: Store): Promise<string> {
  const source = {
    name: store.name,
    kind: "sqlite",
    snapshot: (folder: string) => snapshotSqlite(store.db, store.name, folder),
  };
  return (await takeBackup(store.config, [source], "adoption")).folder;
}

/** Adopts a plain store in place: WAL, our tables, the triggers and the view. */
export function installInto(store: Store): void {
  if (store.entry.wal) store.db.pragma("journal_mode = WAL");
  if (formatVersion(store) > 0) return;
  const finishSurvey = startSurvey(store);
  store.transact(() => {
    // Another installation may have come first.
    if (formatVersion(store) > 0) return;
    migrate(store, 0);
    finishSurvey();
    installObjects(store);
    store.renewEpoch();
    store.setMeta("adopted_at", stamp());
    recordCount(store);
  });
  withState(store.config, (state) => setSetting(state, adoptionKey(store), true));
}

/** Makes a plain store look to this connection as it would after adoption. */
export function pretendAdopted(store: Store): void {
  standInTables(store, 0);
  startSurvey(store)();
  store.setMeta("adopted_at", stamp());
}

/** Reads the table before the lock is taken. The function returned adds the rows written since, and records them all. */
function startSurvey(store: Store): () => void {
  const survey = (condition: string) =>
    store.prepare(sqlBlock("adopt.sql", "survey").replace("/* since */", condition)).run();
  store.db.exec("DROP TABLE IF EXISTS temp.found; CREATE TEMP TABLE found (id, untrusted)");
  let rest = "1";
  if (store.rowKey() === "rowid") {
    rest = store.read(() => {
      survey("1");
      return `rowid > ${store.value("SELECT CAST(coalesce(max(rowid), 0) AS TEXT) FROM memory")}`;
    });
  }
  return () => {
    survey(rest);
    store.db.exec(sqlBlock("adopt.sql", "record"));
  };
}
