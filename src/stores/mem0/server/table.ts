import type { Client } from "pg";
import { quoteName } from "../../../base/database.js";
import type { Pull } from "../../adapter.js";
import { type Postgres, withPostgres } from "../../postgres/connection.js";
import { type Memory, toRow } from "../memory.js";

/** A server's memories, read without their vectors. It must run inside a transaction, and to its end. */
export async function* rowsOf(client: Client, table: string, where = "true"): AsyncGenerator<Memory[]> {
  await client.query(
    `DECLARE memories NO SCROLL CURSOR FOR
     SELECT id::text, coalesce(payload, '{}') AS payload FROM ${quoteName(table)} WHERE ${where}`,
  );
  for (;;) {
    const { rows } = await client.query<Memory>("FETCH 1000 FROM memories");
    if (rows.length === 0) break;
    yield rows;
  }
  await client.query("CLOSE memories");
}

export async function hasTable(client: Client, table: string): Promise<boolean> {
  return (await client.query("SELECT to_regclass($1) IS NOT NULL AS found", [quoteName(table)])).rows[0].found;
}

export async function findInTable(client: Client, table: string, ids: string[]): Promise<Map<string, Memory>> {
  const uuids = ids.filter((id) => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(id));
  const sql = `SELECT id::text, payload FROM ${quoteName(table)} WHERE id = ANY ($1)`;
  return new Map((await client.query<Memory>(sql, [uuids])).rows.map((memory) => [memory.id, memory]));
}

/** Transaction ids wrap around, and can be compared only within half their range. */
const COMPARABLE = 2 ** 30;

/**
 * Reads the rows written by any transaction that had not ended at the last pull, so one that commits late is not
 * missed. Only if the count shows a deletion, or the server has restarted, is every row read.
 */
export function pullTable(postgres: Postgres, table: string, pull: Pull): Promise<string> {
  return withPostgres(postgres, async (client) => {
    await client.query("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    const { rows } = await client.query<{ origin: string; oldest: string; count: string }>(
      `SELECT concat_ws(' ', pg_postmaster_start_time(), current_database(), $1::regclass::oid) AS origin,
         txid_snapshot_xmin(txid_current_snapshot()) AS oldest, count(*) FROM ${quoteName(table)}`,
      [quoteName(table)],
    );
    const { origin, oldest, count } = rows[0] as (typeof rows)[number];
    const put = async (where?: string) => {
      for await (const batch of rowsOf(client, table, where)) pull.put(batch.map((memory) => toRow(memory, true)));
    };
    const last = JSON.parse(pull.cursor ?? "{}") as { origin?: string; oldest?: string };
    const comparable = last.origin === origin && Number(oldest) - Number(last.oldest) < COMPARABLE;
    if (comparable) await put(`age(xmin) <= age('${Number(last.oldest) % 2 ** 32}'::xid)`);
    if (comparable && pull.size() === Number(count)) pull.keepRest();
    else await put();
    return JSON.stringify({ origin, oldest });
  });
}
