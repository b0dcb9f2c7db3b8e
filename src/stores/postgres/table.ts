import type { Client } from "pg";
import { quoteName } from "../../base/database.js";
import { MemtendError } from "../../base/errors.js";
import { sqlBlock } from "../../base/sql-files.js";
import type { Row } from "../adapter.js";
import { factColumns } from "../sqlite/store.js";
import { columnsOf, type TableColumn } from "./catalog.js";

export const DATES: readonly string[] = ["created_at", "confirmed_at", "expires_at"];

/** What the database has beside the table. `heeded`: the view leaves out what the verdicts hold. */
export interface Objects {
  kind: string | null;
  view: boolean;
  verdicts: boolean;
  heeded: boolean;
}

async function findObjects(client: Client): Promise<Objects> {
  return (await client.query(sqlBlock("postgres.sql", "objects"))).rows[0];
}

/** The `memory` table as it is now, and how its rows are read. */
export class MemoryTable {
  readonly extra: TableColumn[];
  /** An expression for a row's version. */
  readonly version: string;
  /** The select list that {@link toRow} reads. */
  readonly selection: string;

  private constructor(
    readonly columns: TableColumn[],
    readonly objects: Objects,
  ) {
    this.extra = columns.filter(({ name }) => !factColumns.some((own) => own === name));
    const names = [...factColumns, ...this.extra.map(({ name }) => name)].map(quoteName);
    this.version = `encode(substr(sha256(convert_to(ROW(${names})::text, 'UTF8')), 1, 12), 'base64')`;
    this.selection = [this.version, ...names.map((name) => `${name}::text`)].join();
  }

  static async describe(client: Client, store: string): Promise<MemoryTable> {
    const objects = await findObjects(client);
    const columns = await columnsOf(client, "memory");
    const unfit = (cause: string, next: string) => new MemtendError(`cannot open store "${store}": ${cause}.`, next);
    if (objects.kind === null) {
      throw unfit(
        "its database has no table `memory`",
        `Correct \`url\` under [store.${store}], bring the table back with memtend restore, or set \`write = true\` and create it: memtend init`,
      );
    }
    if (objects.kind !== "r") {
      throw unfit("`memory` is not an ordinary table", "memtend can't look after a view or a partitioned table.");
    }
    const lacking = factColumns.filter((own) => !columns.some(({ name }) => name === own));
    if (lacking.length > 0) {
      const additions = lacking.map((name) => `ADD COLUMN ${name} ${DATES.includes(name) ? "timestamptz" : "text"}`);
      throw unfit(`its table lacks ${lacking.join(", ")}`, `Run: ALTER TABLE memory ${additions.join(", ")};`);
    }
    if (!columns.some(({ name, unique, required }) => name === "id" && unique && required)) {
      throw unfit("`id` is not the key of its table", "Run: ALTER TABLE memory ADD PRIMARY KEY (id);");
    }
    return new MemoryTable(columns, objects);
  }

  typeOf(column: string): string | undefined {
    return this.columns.find(({ name }) => name === column)?.type;
  }

  readonly toRow = (values: (string | null)[]): Row => {
    const [version, id, subject = null, fact = null, source = null, created, confirmed, expires, successor] = values;
    const row: Row = {
      id: id as string,
      version: version as string,
      subject,
      fact,
      source,
      created_at: plainDate(created),
      confirmed_at: plainDate(confirmed),
      expires_at: expires === "infinity" ? "never" : plainDate(expires),
      superseded_by: successor,
    };
    if (this.extra.length > 0) {
      const first = values.length - this.extra.length;
      row.extra = Object.fromEntries(this.extra.map(({ name }, at) => [name, values[first + at] ?? null]));
    }
    return row;
  };
}

/** The session is in UTC, and memtend writes that without a zone. */
function plainDate(date: string | null = null): string | null {
  return date?.endsWith("+00") ? date.slice(0, -3) : date;
}

/** Creates the table, the view and the verdicts' tables where they are missing. Returns whether the table was. */
export async function createObjects(client: Client, store: string, dryRun: boolean): Promise<boolean> {
  await client.query("BEGIN");
  const { kind, view, verdicts } = await findObjects(client);
  // To compare any other type with the clock, the view would need date rules of its own.
  const dated =
    kind === null || (await MemoryTable.describe(client, store)).typeOf("expires_at") === "timestamp with time zone";
  const missing = Object.entries({ table: kind === null, verdicts: !verdicts, view: !view && dated })
    .filter(([, lacks]) => lacks)
    .map(([name]) => sqlBlock("postgres.sql", name));
  if (!dryRun) for (const sql of missing) await client.query(sql);
  await client.query("COMMIT");
  return kind === null;
}
