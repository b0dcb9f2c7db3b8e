import { inShortTransactions } from "../stores/sqlite/short-transactions.js";
import type { Store } from "../stores/sqlite/store.js";
import { hasCredential } from "../text/credentials.js";
import { hold, release } from "./holds.js";

interface Written {
  id: string;
  subject: unknown;
  fact: unknown;
  source: unknown;
  held: number;
}

const COLUMNS = `CAST(id AS TEXT) AS id, subject, fact, source,
  EXISTS (SELECT 1 FROM memtend_hold AS h WHERE h.id = +memory.id AND h.reason = 'credential') AS held`;

export function holdsCredential(row: { subject: unknown; fact: unknown; source: unknown }): boolean {
  return [row.fact, row.subject, row.source].some((text) => hasCredential(String(text)));
}

/**
 * Reads the text written since the last call, or all of it the first time. A fact with a credential is held; one
 * that has been rewritten without it is released. An approval stands until the text changes. Returns the number held.
 */
export async function screen(store: Store): Promise<number> {
  const cursor = store.meta<number>("cursor screen");
  const head = store.logHead();
  if (cursor === head) return 0;
  const written =
    cursor === undefined
      ? store.prepare<Written>(`SELECT ${COLUMNS} FROM memory WHERE id IS NOT NULL`).iterate()
      : store
          .prepare<Written>(
            `SELECT ${COLUMNS} FROM memory
             WHERE id IN (SELECT id FROM memtend_log WHERE seq > ? AND (event = 'insert' OR changed & 7))`,
          )
          .iterate(cursor);
  const flips: [id: string, found: boolean][] = [];
  for (const row of written) if (holdsCredential(row) !== Boolean(row.held)) flips.push([row.id, !row.held]);

  let held = 0;
  await inShortTransactions(store, { actor: "memtend", action: "screen" }, flips.length, (first, last) => {
    for (const [id, found] of flips.slice(first, last + 1)) {
      if (!found) release(store, id, "credential");
      else if (!approvedByPerson(store, id) && hold(store, id, "credential")) held++;
    }
  });
  store.transact(() => store.setMeta("cursor screen", head));
  return held;
}

function approvedByPerson(store: Store, id: string): boolean {
  return store.value("SELECT 1 FROM memtend_fact WHERE id = ? AND approved_by <> 'adoption'", id) === 1;
}
