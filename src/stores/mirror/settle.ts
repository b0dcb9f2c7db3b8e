import { quoteName } from "../../base/database.js";
import { sqlBlock } from "../../base/sql-files.js";
import { addNotice } from "../../state/notices.js";
import { withState } from "../../state/state.js";
import { counted } from "../../text/figures.js";
import type { Column, Row } from "../adapter.js";
import { Changed } from "../sqlite/store.js";
import type { Mirror } from "./mirror.js";

export function columnsOf(bits: number): Column[] {
  return (Object.keys(Changed) as Column[]).filter((column) => bits & Changed[column]);
}

/**
 * Records that the store has made one of our changes, and takes over its spelling of the columns in `bits`.
 * Returns the fact's id from here on. Call it inside `following`.
 */
export function settle(mirror: Mirror, id: string, row: Row, bits: number): string {
  const { own } = mirror;
  const spelt = columnsOf(bits).flatMap((column) => (row[column] === undefined ? [] : [[column, row[column]]]));
  mirror.quietly(id, Object.fromEntries(spelt));
  const known = own.value("SELECT 1 FROM mirror_row WHERE id = ?", id) !== undefined;
  const named = !known && row.id !== id && rename(mirror, id, row.id) ? row.id : id;
  own
    .prepare("REPLACE INTO mirror_row (key, id, version, file, line) VALUES (?, ?, ?, ?, ?)")
    .run(row.id, named, row.version, row.file, row.line);
  return named;
}

/** The columns that a store may spell in its own way once it has the change. */
export function respelt({ abilities }: Mirror, changed: number, inserted: boolean): number {
  return (changed & abilities.carried) | (inserted ? Changed.subject | Changed.source : 0);
}

/**
 * A fact that `undo` brought back takes the id that the store has given it. One that `add` or `replace` made keeps
 * its own, since the caller has been told that one.
 */
function rename({ own, log }: Mirror, id: string, to: string): boolean {
  const undone = own.value(
    "SELECT action = 'undo' FROM memtend_log WHERE id = ? AND event = 'insert' ORDER BY seq DESC",
    id,
  );
  if (!undone || own.value("SELECT 1 FROM memory WHERE id = ?", to)) return false;
  const tables = own.column<string>(
    `SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
     WHERE t.type = 'table' AND t.name GLOB 'memtend_*' AND c.name = 'id' AND t.name NOT GLOB 'memtend_trash*' AND t.name <> 'memtend_log'`,
  );
  own.write({ actor: "memtend", action: "undo" }, () => {
    own.prepare("UPDATE memory SET id = ? WHERE id = ?").run(to, id);
    own.prepare("UPDATE memory SET superseded_by = ? WHERE superseded_by = ?").run(to, id);
    for (const table of tables)
      own.prepare(`UPDATE OR REPLACE ${quoteName(table)} SET id = ? WHERE id = ?`).run(to, id);
  });
  log("info", `${own.name}: ${id} is back in the store under the new id ${to}`);
  return true;
}

/** After a push that was cut short: finds our changes among the pulled rows, so that they pass for nobody else's. */
export function recogniseSent(mirror: Mirror): void {
  const { own, abilities } = mirror;
  const accept = (id: string, key: string, changed: number, inserted: boolean) => {
    const row = own.prepare<Row & { silent: number }>("SELECT *, key AS id FROM temp.pulled WHERE key = ?").get(key);
    if (!row) return;
    const named = settle(mirror, id, { ...row, id: key }, respelt(mirror, changed, inserted) & ~row.silent);
    own.prepare("DELETE FROM mirror_change WHERE id = ?").run(id);
    // The store's own dates for the write are no news either. Anything else that differs is, and is merged as usual.
    const silent = (Changed.created_at | Changed.confirmed_at) & ~abilities.carried;
    own.prepare("UPDATE temp.pulled SET id = ?, silent = silent | ? WHERE key = ?").run(named, silent, key);
  };

  const updates = own.prepare<{ id: string; key: string; changed: number }>(sqlBlock("pull.sql", "sent_updates"));
  for (const { id, key, changed } of updates.all(abilities)) accept(id, key, changed, false);

  const inserts = own.prepare<{ id: string; fact: string | null }>(sqlBlock("pull.sql", "sent_inserts")).all();
  if (inserts.length === 0) return;
  const words = (fact: string | null) => fact?.trim().replace(/\s+/g, " ");
  const waiting = new Map<string | undefined, string[]>();
  for (const { id, fact } of inserts) waiting.set(words(fact), [...(waiting.get(words(fact)) ?? []), id]);
  const pairs: [id: string, key: string][] = [];
  const arrived = own.prepare<{ key: string; fact: string | null }>(
    "SELECT key, fact FROM temp.pulled WHERE id IS NULL",
  );
  for (const { key, fact } of arrived.iterate()) {
    const ids = waiting.get(words(fact)) ?? [];
    // A store with chains keeps our ids.
    const index = abilities.chains ? ids.indexOf(key) : ids.length - 1;
    if (index >= 0) pairs.push([ids.splice(index, 1)[0] as string, key]);
  }
  for (const [id, key] of pairs) accept(id, key, 127, true);
}

/** Tells the journal and the next digest that changes to these facts were not made. */
export function tellDropped(mirror: Mirror, ids: string[], why: string): void {
  if (ids.length === 0) return;
  const named = `${ids.slice(0, 5).join(", ")}${ids.length > 5 ? ", ..." : ""}`;
  const sentence = `dropped ${counted(ids.length, "change")} (${named}): ${why}. The store's version stands.`;
  mirror.log("warning", `${mirror.own.name}: ${sentence}`);
  mirror.dropped += ids.length;
  withState(mirror.own.config, (state) => addNotice(state, "warning", `Store "${mirror.own.name}": ${sentence}`));
}
