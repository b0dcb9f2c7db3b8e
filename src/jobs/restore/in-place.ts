import { stamp } from "../../base/time.js";
import { Trash } from "../../facts/trash.js";
import { replaceView, viewState } from "../../stores/sqlite/objects.js";
import { recordCount } from "../../stores/sqlite/reconcile.js";
import type { Act, Store } from "../../stores/sqlite/store.js";
import { tablesByFact } from "../prune/sweep.js";
import { findDifferences, restoreSql } from "./differences.js";
import { keepCounters, Schemas } from "./schema.js";

/**
 * Gives a store the contents of the attached `source`, inside the caller's write transaction, so that an agent sees
 * all of it or none. The store keeps its own log, cursors and trash: what it had not yet reported is still reported,
 * and the restore's changes follow. `hasFacts` is false if its `memory` is gone or unusable.
 */
export function restoreInPlace(store: Store, act: Act, hasFacts: boolean): void {
  const { db } = store;
  const schemas = new Schemas(db);
  const raiseCounters = keepCounters(db);
  const view = hasFacts && viewState(store) !== "theirs-without-rules" && viewSql(store);
  schemas.disarm();

  if (schemas.ourTables().every((name) => schemas.shares(name))) {
    if (!hasFacts) {
      schemas.drop("memory");
      schemas.create("memory");
    }
    restoreFacts(store, act);
  } else schemas.restoreTables([...schemas.ourTables(), "memory"]);
  schemas.restoreTables(schemas.userTables());

  // A temporary table would be taken for one of the user's with the same name.
  db.exec("DROP TABLE IF EXISTS temp.leaving");
  schemas.rearm();
  // The backup's own view may be older than the rules, and would release what is held.
  if (view && viewState(store) === "theirs-without-rules") replaceView(store, view);
  raiseCounters();
  db.exec("REPLACE INTO main.memtend_meta SELECT * FROM source.memtend_meta WHERE key = 'untrusted'");
  store.renewEpoch();
  recordCount(store);
}

function viewSql(store: Store): string | undefined {
  return store.value<string>("SELECT sql FROM main.sqlite_schema WHERE name = 'live_memory' COLLATE NOCASE");
}

function restoreFacts(store: Store, act: Act): void {
  const { db } = store;
  const schemas = new Schemas(db);
  const table = findDifferences(store, schemas);
  const trash = new Trash(store);
  const before = store.value<number>("SELECT max(seq) FROM memtend_trash") ?? 0;
  db.exec(restoreSql(store, "list_relinked"));
  db.exec(restoreSql(store, "list_leaving"));
  trash.moveListed(1, store.value<number>("SELECT max(n) FROM temp.leaving") ?? 0, `restore ${stamp()}`);
  db.prepare(restoreSql(store, "note_links")).run({ before });

  if (table) table.equalise();
  else schemas.restoreTables(["memory"]);
  trash.discard(store.column<number>(restoreSql(store, "back_in_store")));

  db.prepare(restoreSql(store, "record")).run({ actor: act.actor });
  const tables = tablesByFact(store);
  const known = tables.map((name) => `+id IN (SELECT id FROM source.${name})`).join(" OR ");
  store.write(act, () => db.exec(restoreSql(store, "marks").replace("PER_FACT", known)));
  for (const name of tables.filter((each) => each !== "memtend_fact" && each !== "memtend_hold")) {
    db.exec(`REPLACE INTO main.${name} SELECT * FROM source.${name} WHERE id IN temp.memtend_rewritten`);
  }
}
