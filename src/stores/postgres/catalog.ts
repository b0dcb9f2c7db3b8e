import type { Client } from "pg";
import { quoteName } from "../../base/database.js";
import { sqlBlock } from "../../base/sql-files.js";

export interface TableColumn {
  name: string;
  type: string;
  required: boolean;
  unique: boolean;
  identity: boolean;
}

/** The columns that can be written, in order; none if the table is missing. */
export async function columnsOf(client: Client, table: string): Promise<TableColumn[]> {
  return (await client.query(sqlBlock("postgres.sql", "columns"), [quoteName(table)])).rows;
}

export async function hasTable(client: Client, table: string): Promise<boolean> {
  return (await columnsOf(client, table)).length > 0;
}
