import { join } from "node:path";
import { listBackups } from "../../backups/catalog.js";
import { quoteName } from "../../base/database.js";
import { sqlBlock } from "../../base/sql-files.js";
import { addNotice } from "../../state/notices.js";
import { withState } from "../../state/state.js";
import { counted } from "../../text/figures.js";
import type { Store } from "./store.js";

export interface Gap {
  /** Completes "Store "agent": ...". */
  cause: string;
  /** If so, any change may have gone unlogged; otherwise only removals did. */
  triggersLost: boolean;
  /** Our tables that were dropped, and now stand empty. */
  tablesLost: string[];
}

const block = (name: string) => sqlBlock("reconcile.sql", name);

/** Tables whose rows still hold after a gap. The log, the cursors into it and the clash are not among them. */
const refillable = (table: string) => !/^memtend_(log|meta|clash)$/.test(table);

/** Logs what changed while the triggers didn't see it, by comparing the store with its last backup. */
export function reconcile(store: Store, gap: Gap): string {
  const backup = listBackups(store.config).find(({ manifest }) => manifest.stores[store.name]?.files.length);
  const file = backup?.manifest.stores[store.name]?.files[0];
  store.db.exec("DROP TABLE IF EXISTS temp.gap");
  if (backup && file) store.db.prepare("ATTACH ? AS earlier").run(join(backup.folder, file.name));
  try {
    const tables = backup ? store.column<string>("SELECT name FROM earlier.sqlite_schema WHERE type = 'table'") : [];
    if (backup) {
      const logged = tables.includes("memtend_log") && !gap.tablesLost.includes("memtend_log");
      const backed_up = (logged && store.value("SELECT max(seq) FROM earlier.memtend_log")) || 0;
      store.read(() => {
        store.prepare(block("differences")).run({ backed_up });
        store.prepare(block("drop_known")).run({ backed_up, triggers_lost: Number(gap.triggersLost) });
      });
    } else store.prepare(block("without_backup")).run();

    const found = counted(store.value<number>("SELECT count(*) FROM temp.gap") ?? 0, "change");
    const basis = backup
      ? `Comparing it with the backup ${backup.name} found ${found}.`
      : `There is no backup to compare it with, so edits and removals in that time are unknown; dates show ${found}.`;
    const report = `Store "${store.name}": ${gap.cause}. ${basis}`;
    withState(store.config, (state) => addNotice(state, "warning", report));
    store.transact(() => {
      for (const table of gap.tablesLost.filter((name) => refillable(name) && tables.includes(name))) {
        const shared = store.column<string>("SELECT name FROM pragma_table_info(?, 'earlier')", table).map(quoteName);
        store.db.exec(`INSERT OR IGNORE INTO main.${table} (${shared}) SELECT ${shared} FROM earlier.${table}`);
      }
      if (backup && gap.tablesLost.includes("memtend_fact") && !tables.includes("memtend_fact")) {
        store.prepare(block("flag_again")).run();
      }
      store.db.exec(block("record"));
      store.db.exec("DELETE FROM main.memtend_meta WHERE key = 'gap'");
      store.renewEpoch();
      recordCount(store);
    });
    return report;
  } finally {
    if (backup) store.db.exec("DETACH earlier");
  }
}

/** Notes the number of rows at the log's head, for {@link unloggedRows}. Call it inside a transaction. */
export function recordCount(store: Store): void {
  store.setMeta("counted", `${store.logHead()} ${store.value("SELECT count(*) FROM main.memory")}`);
}

/** How many rows the log doesn't account for. `INSERT OR REPLACE` on another unique column removes rows unlogged. */
export function unloggedRows(store: Store): number {
  const { noted, head, rows, expected } = store.read(() => {
    const noted = store.meta<string>("counted");
    const [seq = 0, before = 0] = noted?.split(" ").map(Number) ?? [];
    const logged = store.value<number>(
      "SELECT total(event = 'insert') - total(event = 'delete') FROM memtend_log WHERE seq > ?",
      seq,
    );
    const rows = store.value<number>("SELECT count(*) FROM memory") ?? 0;
    return { noted, head: store.logHead(), rows, expected: noted ? before + (logged ?? 0) : rows };
  });
  if (rows === expected && noted !== `${head} ${rows}`)
    store.transact(() => store.setMeta("counted", `${head} ${rows}`));
  return Math.abs(rows - expected);
}
