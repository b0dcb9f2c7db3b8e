import { join } from "node:path";
import type { Client } from "pg";
import { usageError } from "../../base/errors.js";
import { sqlBlock } from "../../base/sql-files.js";
import { isWritable } from "../../config/sections/store.js";
import type { Adapter, Kind, Pull } from "../adapter.js";
import { COLUMNS } from "./changes.js";
import { postgresOf, withPostgres } from "./connection.js";
import { countDump, dumpTable, restoreTable } from "./dump.js";
import { eraseInDump, eraseInTable } from "./erase.js";
import { batchesOf, followTable, type TableReader } from "./follow.js";
import { Pusher } from "./push.js";
import { createObjects, MemoryTable } from "./table.js";

const DUMP = "memory.sql";

function readerOf(client: Client, table: MemoryTable, pull: Pull): TableReader {
  const select = `SELECT ${table.selection} FROM memory WHERE`;
  const put = async (condition: string) => {
    for await (const batch of batchesOf<string[]>(client, `${select} ${condition}`)) pull.put(batch.map(table.toRow));
  };
  const compare = async () => {
    for await (const batch of batchesOf<[string, string]>(client, `SELECT id::text, ${table.version} FROM memory`)) {
      const values = [pull.keep(batch.map(([id, version]) => ({ id, version })))];
      if (values[0]?.length === 0) continue;
      const { rows } = await client.query<string[]>({ text: `${select} id = ANY ($1)`, values, rowMode: "array" });
      pull.put(rows.map(table.toRow));
    }
  };
  return { put, compare: () => (pull.size() === 0 ? put("true") : compare()) };
}

export const kind: Kind = {
  open(entry, config) {
    const store = entry.name;
    // A snapshot is checked without a server, and without its password.
    const server = () => {
      const described = postgresOf(entry);
      if (described) return described;
      throw usageError(
        `store "${store}" has no url.`,
        `Set \`url = postgres://USER@HOST/DATABASE\` under [store.${store}].`,
      );
    };
    const patience = config.prune.lock_timeout;
    const pusher = new Pusher(patience);
    const create = (dryRun: boolean) => withPostgres(server(), (client) => createObjects(client, store, dryRun));
    let hides: Adapter["hides"] = [];
    /** The stamp of the verdicts that the database has; undefined if it has no tables for them. */
    let published: string | undefined;

    return {
      carries: COLUMNS,
      get hides() {
        return hides;
      },
      read: (pull) =>
        followTable(server(), "memory", pull, async (client) => {
          const table = await MemoryTable.describe(client, store);
          const { view, verdicts, heeded } = table.objects;
          const publishes = verdicts && isWritable(entry);
          const stamp = "SELECT coalesce(max(stamp), '') AS stamp FROM memtend_published";
          published = publishes ? (await client.query(stamp)).rows[0].stamp : undefined;
          hides = view ? ["expired", "replaced", ...(publishes && heeded ? (["held"] as const) : [])] : [];
          pull.columns(table.extra.map(({ name }) => name));
          pusher.renew();
          return readerOf(client, table, pull);
        }),
      push: (changes) => pusher.push(server(), changes),
      async publish(stamp, list) {
        if (published === undefined || published === stamp) return;
        const verdicts = list();
        const columns = (["id", "held", "despite"] as const).map((name) => verdicts.map((verdict) => verdict[name]));
        await withPostgres(server(), (client) =>
          client.query(sqlBlock("postgres.sql", "publish"), [...columns, stamp]),
        );
        published = stamp;
      },
      erase: (erasure) => eraseInTable(server(), erasure, patience),
      create,
      files: () => [],
      snapshot: async (folder) => ({ files: [DUMP], rows: await dumpTable(server(), "memory", join(folder, DUMP)) }),
      verify: (folder) => countDump(join(folder, DUMP)),
      async restore(folder) {
        // The view went with the table, if that was dropped.
        if ((await restoreTable(server(), "memory", join(folder, DUMP))) === "created") await create(false);
      },
      eraseInSnapshot: (folder, erasure) => eraseInDump(join(folder, DUMP), erasure),
    };
  },
};
