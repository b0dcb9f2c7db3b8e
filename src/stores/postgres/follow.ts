import type { Client } from "pg";
import { quoteName } from "../../base/database.js";
import { sqlBlock } from "../../base/sql-files.js";
import type { Pull } from "../adapter.js";
import { beginReading, type Postgres, withPostgres } from "./connection.js";

/** A query's rows as arrays, a batch at a time. It must run inside a transaction, and to its end. */
export async function* batchesOf<Values extends unknown[]>(client: Client, sql: string): AsyncGenerator<Values[]> {
  const fetch = () => {
    const batch = client.query<Values>({ text: "FETCH 1000 FROM streamed", rowMode: "array" });
    // If the caller fails first, nobody awaits it.
    batch.catch(() => {});
    return batch;
  };
  await client.query(`DECLARE streamed NO SCROLL CURSOR FOR ${sql}`);
  for (let { rows } = await fetch(); rows.length > 0; ) {
    // The server reads the next batch while the caller has this one.
    const next = fetch();
    yield rows;
    ({ rows } = await next);
  }
  await client.query("CLOSE streamed");
}

export interface TableReader {
  /** Puts the rows that meet an SQL condition. */
  put(condition: string): Promise<void>;
  /** Puts or keeps every row. */
  compare(): Promise<void>;
}

/** Transaction ids wrap around, and can be compared only within half their range. */
const COMPARABLE = 2 ** 30;

/**
 * Reads the rows written by any transaction that had not ended at the last pull, so one that commits late is not
 * missed, and no date or trigger in the table is needed. Every row is compared only if the count shows a deletion, or
 * the cursor is from another origin. Returns the next cursor.
 */
export function followTable(
  server: Postgres,
  table: string,
  pull: Pull,
  readerFor: (client: Client) => Promise<TableReader>,
): Promise<string | undefined> {
  const name = quoteName(table);
  const last = JSON.parse(pull.cursor ?? "{}") as { origin?: string; oldest?: string };
  let readings = 0;
  return withPostgres(server, async (client) => {
    const reader = await readerFor(client);
    await beginReading(client, table);
    const { origin, oldest } = (await client.query(sqlBlock("postgres.sql", "origin"), [name])).rows[0];
    const cutShort = readings++ > 0;
    let whole = false;
    if (!cutShort && last.origin === origin && Number(oldest) - Number(last.oldest) < COMPARABLE) {
      const recent = `age(xmin) <= (SELECT age('${Number(last.oldest) % 2 ** 32}'::xid))`;
      const sql = `SELECT count(*) AS total, count(*) FILTER (WHERE ${recent}) AS written FROM ${name}`;
      const { total, written } = (await client.query(sql)).rows[0];
      if (Number(written) > 0) await reader.put(recent);
      whole = pull.size() === Number(total);
    }
    if (whole) pull.keepRest();
    else await reader.compare();
    // A reading that was cut short has left rows of an earlier instant, so the next compares them all.
    return cutShort ? undefined : JSON.stringify({ origin, oldest });
  });
}
