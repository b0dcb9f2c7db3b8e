import { chmodSync, renameSync } from "node:fs";
import { join } from "node:path";
import { factsFile, listBackups } from "../../backups/catalog.js";
import { tidyBackups } from "../../backups/folder.js";
import type { Backup } from "../../backups/manifest.js";
import { rewriteBackup } from "../../backups/rewrite.js";
import { openDatabase, quoteName } from "../../base/database.js";
import { codeOf } from "../../base/errors.js";
import type { Config } from "../../config/schema.js";
import { verifyMirrored } from "../../stores/mirror/backup.js";
import { eraseInSnapshot, storeIds } from "../../stores/mirror/erase.js";
import { recordCount } from "../../stores/sqlite/reconcile.js";
import { Store } from "../../stores/sqlite/store.js";
import { backupsWith, inCopy } from "./copies.js";
import { attempt, type Place, place } from "./place.js";
import { removeRows } from "./remove.js";
import { filesIn, searchFiles } from "./search.js";
import { FactTable, hasTable } from "./table.js";
import { needlesOf, type Work } from "./work.js";

/** Rewrites the backups that hold what must go, and no others. */
export async function eraseInBackups(config: Config, works: Work[]): Promise<Place[]> {
  await tidyBackups(config);
  const backups = backupsWith(config, works, listBackups(config));
  const traces = await tracesInSnapshots(backups);
  const places: Place[] = [];
  for (const { backup, held } of backups) {
    const names = held.map(({ entry }) => entry.name);
    const here = place(`backup ${backup.name}`, names, [backup.folder]);
    here.databases = names.flatMap((name) => factsFile(backup, name) ?? []);
    places.push(here);
    await attempt(here, async () => {
      const holding = held.filter((work) => traces(backup, work) || holds(config, backup, work));
      if (holding.length === 0) return;
      const change = async (folder: string) => {
        for (const work of holding) await eraseInCopy(config, work, folder);
      };
      await rewriteBackup(config, backup, change, { damaged: true });
      here.changed = true;
    });
  }
  return places;
}

function holds(config: Config, backup: Backup, work: Work): boolean | undefined {
  return inCopy(config, work.entry, backup, (copy) => {
    if (FactTable.of(copy, work.sought.phrase).some((table) => work.doomedIn(table).length > 0)) return true;
    const notes = [
      ...(hasTable(copy, "memtend_review") ? ["SELECT evidence FROM memtend_review WHERE evidence NOT NULL"] : []),
      ...(work.sought.phrase && hasTable(copy, "memtend_watch")
        ? ["SELECT coalesce(expect, '') || char(10) || coalesce(pattern, '') FROM memtend_watch"]
        : []),
    ];
    return notes.some((sql) => copy.column<string>(sql).some(work.matches));
  });
}

/** A store of another kind may keep, in its history, text that no fact has any longer. */
async function tracesInSnapshots(backups: { backup: Backup; held: Work[] }[]) {
  const folderOf = (backup: Backup, work: Work) => join(backup.folder, work.entry.name, "/");
  const others = backups.flatMap(({ backup, held }) =>
    held.filter(({ entry }) => entry.kind !== "sqlite").map((work) => ({ work, folder: folderOf(backup, work) })),
  );
  const sought = others[0]?.work.sought;
  const hits = sought
    ? await searchFiles(
        needlesOf(sought),
        others.flatMap(({ folder }) => filesIn(folder)),
      )
    : [];
  return (backup: Backup, work: Work) =>
    work.task.users.length > 0 || hits.some(({ file }) => file.startsWith(folderOf(backup, work)));
}

async function eraseInCopy(config: Config, work: Work, folder: string): Promise<void> {
  const { entry } = work;
  const file = join(folder, `${entry.name}.db`);
  const copy = new Store(openDatabase(file, { fileMustExist: true }), config, entry, false);
  let keys: string[] = [];
  try {
    // The folder is a private copy, which is flushed and checked before it counts.
    copy.db.exec("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON");
    if (entry.kind !== "sqlite") {
      const [memory] = FactTable.of(copy, work.sought.phrase);
      keys = storeIds(
        copy,
        work.doomedIn(memory).flatMap(({ id }) => id ?? []),
      );
    }
    removeUnlogged(copy, work);
    copy.db.prepare("VACUUM INTO ?").run(`${file}.new`);
  } finally {
    copy.close();
  }
  chmodSync(`${file}.new`, 0o600);
  renameSync(`${file}.new`, file);
  if (entry.kind === "sqlite") return;
  for (const erasure of work.erasures()) {
    await eraseInSnapshot(config, entry, join(folder, entry.name), { ...erasure, ids: [...erasure.ids, ...keys] });
  }
  await verifyMirrored(config, entry, folder);
}

/** The user's foreign keys and triggers act as in the store. Where they refuse, the rows go without them. */
function removeUnlogged(copy: Store, work: Work): void {
  const logged = hasTable(copy, "memtend_log");
  const remove = () => {
    const head = logged ? copy.logHead() : 0;
    removeRows(copy, work, false);
    if (hasTable(copy, "mirror_row")) {
      const gone = "id IN (SELECT value FROM json_each(?)) AND id NOT IN (SELECT id FROM memory)";
      for (const table of ["mirror_row", "mirror_change"]) {
        copy.prepare(`DELETE FROM ${table} WHERE ${gone}`).run(JSON.stringify(work.task.ids));
      }
    }
    if (!logged) return;
    // A backup's log ends where the manifest says.
    copy.prepare("DELETE FROM memtend_log WHERE seq > ?").run(head);
    recordCount(copy);
  };
  try {
    copy.db.pragma(`foreign_keys = ${copy.referringTables().length > 0}`);
    copy.transact(remove);
  } catch (error) {
    if (!/^SQLITE_(CONSTRAINT|ERROR)/.test(codeOf(error))) throw error;
    copy.db.pragma("foreign_keys = OFF");
    const triggers = copy
      .prepare<{ name: string; sql: string }>("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'")
      .all();
    copy.transact(() => {
      for (const { name } of triggers) copy.db.exec(`DROP TRIGGER ${quoteName(name)}`);
      remove();
      for (const { sql } of triggers) copy.db.exec(sql);
    });
  }
}
