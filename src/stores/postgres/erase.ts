import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "pg";
import { codeOf } from "../../base/errors.js";
import { sqlBlock } from "../../base/sql-files.js";
import type { Erased, Erasure } from "../adapter.js";
import { type Postgres, refusalOf, slowQuery, withPostgres } from "./connection.js";
import { dumpedRows, filterDump } from "./dump.js";

export const SERVER_TRACES = "PostgreSQL's WAL, its replicas, its own backups, its log and its planner's statistics";

/**
 * Where each fact that stays must point once the `going` ones, given with their successors, are gone. Undefined for
 * a replaced fact with no successor left: the foreign key won't let it dangle, and with no link it would be current.
 */
function relinked(id: string, successor: string, going: Map<string, string | null>, { isReplaced }: Erasure) {
  const passed = new Set([successor]);
  for (const each of passed) {
    if (!going.has(each)) return each;
    passed.add(going.get(each) ?? each);
  }
  return (isReplaced?.(id) ?? true) ? undefined : null;
}

/** Deletes the rows, then rewrites the table without their dead versions. `patience` is for each lock. */
export function eraseInTable(server: Postgres, erasure: Erasure, patience: number): Promise<Erased> {
  return withPostgres(server, async (client) => {
    const beyondReach = [SERVER_TRACES];
    try {
      await client.query(`SET lock_timeout = ${Math.min(Math.max(patience, 1), 2 ** 31 - 1)}`);
      const waiting = (await deleteRows(client, erasure)) ?? (await outwaitReaders(client, patience));
      if (waiting) return { waiting, beyondReach };
      if (!(await rewrite(client))) beyondReach.push("the table's dead rows, until its owner runs VACUUM FULL memory");
      return { beyondReach };
    } catch (error) {
      const waiting = codeOf(error) === "55P03" ? "another transaction holds a lock on the table" : refusalOf(error);
      if (!waiting) throw error;
      return { waiting, beyondReach };
    }
  });
}

/** Returns what stood in the way, if anything did. */
async function deleteRows(client: Client, erasure: Erasure): Promise<string | undefined> {
  const links = async (column: string) => {
    const text = `SELECT id::text, superseded_by::text FROM memory WHERE ${column}::text = ANY ($1) FOR UPDATE`;
    return new Map((await client.query<[string, string]>({ text, values: [erasure.ids], rowMode: "array" })).rows);
  };
  await client.query("BEGIN");
  const going = await links("id");
  for (const [id, successor] of await links("superseded_by")) {
    if (going.has(id) || !going.has(successor)) continue;
    const next = relinked(id, successor, going, erasure);
    if (next === undefined) return `the fact ${id} stays, and is replaced by it; forget or erase that one too`;
    await client.query("UPDATE memory SET superseded_by = $2 WHERE id = $1", [id, next]);
  }
  await client.query("DELETE FROM memory WHERE id = ANY ($1)", [[...going.keys()]]);
  if ((await links("id")).size > 0) return "a trigger or rule of the table keeps the row";
  await client.query("COMMIT");
  return undefined;
}

async function outwaitReaders(client: Client, patience: number): Promise<string | undefined> {
  const { after } = (await client.query("SELECT txid_current() AS after")).rows[0];
  const deadline = performance.now() + patience;
  while ((await client.query(sqlBlock("postgres.sql", "still_seen"), [after])).rows[0].seen) {
    if (performance.now() > deadline) return "an open transaction or a replica keeps the old rows in the table's file";
    await sleep(50);
  }
  return undefined;
}

/** A plain VACUUM leaves the bytes in the page. For anyone but the table's owner, this one only warns. */
async function rewrite(client: Client): Promise<boolean> {
  const file = async () => (await client.query("SELECT pg_relation_filenode('memory') AS file")).rows[0].file;
  const before = await file();
  await slowQuery(client, "VACUUM (FULL, ANALYZE) memory");
  return (await file()) !== before;
}

/** A dump may have the text under an older id. Returns whether it changed. */
export async function eraseInDump(file: string, erasure: Erasure): Promise<boolean> {
  const ids = new Set(erasure.ids);
  const going = new Map<string, string | null>();
  for await (const { id, fact, superseded_by = null } of dumpedRows(file)) {
    if (ids.has(id as string) || erasure.matches(fact ?? "")) going.set(id as string, superseded_by);
  }
  if (going.size === 0) return false;
  const links = new Map<string, string>();
  for await (const { id, superseded_by } of dumpedRows(file)) if (superseded_by) links.set(id as string, superseded_by);
  const earlier = new Map<string, string[]>();
  for (const [id, successor] of links) earlier.set(successor, [...(earlier.get(successor) ?? []), id]);
  // History that can't be relinked leaves the dump, or the dump would not restore.
  for (const successor of going.keys()) {
    for (const id of earlier.get(successor) ?? []) {
      if (!going.has(id) && relinked(id, successor, going, erasure) === undefined) going.set(id, null);
    }
  }
  await filterDump(file, (row) => {
    const [id, successor] = [row.id as string, row.superseded_by ?? null];
    if (going.has(id)) return undefined;
    if (successor === null || !going.has(successor)) return row;
    return { ...row, superseded_by: relinked(id, successor, going, erasure) ?? null };
  });
  return true;
}
