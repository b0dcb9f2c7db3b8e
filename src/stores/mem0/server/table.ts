import type { Client } from "pg";
import { quoteName } from "../../../base/database.js";
import { MemtendError } from "../../../base/errors.js";
import type { Pull } from "../../adapter.js";
import { hasTable } from "../../postgres/catalog.js";
import type { Postgres } from "../../postgres/connection.js";
import { batchesOf, followTable } from "../../postgres/follow.js";
import { type Memory, type Payload, toRow } from "../memory.js";

/** A server's memories, read without their vectors. It must run inside a transaction, and to its end. */
export async function* rowsOf(client: Client, table: string, where = "true"): AsyncGenerator<Memory[]> {
  const sql = `SELECT id::text, coalesce(payload, '{}') FROM ${quoteName(table)} WHERE ${where}`;
  for await (const batch of batchesOf<[string, Payload]>(client, sql))
    yield batch.map(([id, payload]) => ({ id, payload }));
}

export async function findInTable(client: Client, table: string, ids: string[]): Promise<Map<string, Memory>> {
  const uuids = ids.filter((id) => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(id));
  const sql = `SELECT id::text, payload FROM ${quoteName(table)} WHERE id = ANY ($1)`;
  return new Map((await client.query<Memory>(sql, [uuids])).rows.map((memory) => [memory.id, memory]));
}

export function pullTable(postgres: Postgres, table: string, pull: Pull): Promise<string | undefined> {
  return followTable(postgres, table, pull, async (client) => {
    if (!(await hasTable(client, table))) {
      throw new MemtendError(
        `cannot open store "${postgres.store}": its database has no table "${table}".`,
        `Correct \`pgvector\` or \`collection\` under [store.${postgres.store}], or bring the table back: memtend restore`,
      );
    }
    const put = async (where?: string) => {
      for await (const batch of rowsOf(client, table, where)) pull.put(batch.map((memory) => toRow(memory, true)));
    };
    return { put, compare: put };
  });
}
