import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { quoteName } from "../../../base/database.js";
import { MemtendError } from "../../../base/errors.js";
import type { Erasure, Values } from "../../adapter.js";
import { hasTable } from "../../postgres/catalog.js";
import { withPostgres } from "../../postgres/connection.js";
import { type DumpedRow, dumpedRows, dumpTable, filterDump, restoreTable } from "../../postgres/dump.js";
import { addition, type Call } from "../changes.js";
import { HISTORY_TABLES } from "../database.js";
import { entityGoes, eraseHistory, planErasure } from "../erase.js";
import { followHistory } from "../history.js";
import { factOf, type Memory, toRow } from "../memory.js";
import { checkFile } from "../snapshot.js";
import { restoreTables } from "../tables.js";
import { callServer } from "./api.js";
import { listWhole } from "./list.js";
import type { Server } from "./server.js";
import { findInTable } from "./table.js";

/** A server's snapshot has the dumps of its tables or, where they are out of reach, the API's list. */
const filesIn = (folder: string) => ({
  dump: join(folder, "memories.sql"),
  entities: join(folder, "entities.sql"),
  list: join(folder, "memories.json"),
  history: join(folder, "history.db"),
});

export function isServerSnapshot(folder: string): boolean {
  return existsSync(filesIn(folder).dump) || existsSync(filesIn(folder).list);
}

const textsOf = (memories: Iterable<Memory>) => new Map([...memories].map(({ id, payload }) => [id, factOf(payload)]));
const fromDump = (row: DumpedRow): Memory => ({ id: row.id ?? "", payload: JSON.parse(row.payload ?? "{}") });
const readList = (file: string) => JSON.parse(readFileSync(file, "utf8")) as Memory[];

async function* memoriesOf(folder: string): AsyncGenerator<Memory[]> {
  const { dump, list } = filesIn(folder);
  if (existsSync(list)) yield readList(list);
  else for await (const row of dumpedRows(dump)) yield [fromDump(row)];
}

export async function snapshotServer({ store, http, postgres, table, entities, history }: Server, folder: string) {
  const files = filesIn(folder);
  const copyHistory = history === undefined ? undefined : followHistory(history);
  let rows: number;
  if (postgres) {
    rows = await dumpTable(postgres, table, files.dump, async (client) => {
      await copyHistory?.(files.history, Date.now(), async (ids) =>
        textsOf((await findInTable(client, table, ids)).values()),
      );
    });
    if (await withPostgres(postgres, (client) => hasTable(client, entities))) {
      await dumpTable(postgres, entities, files.entities);
    }
  } else {
    const memories = await listWhole(http, store);
    writeFileSync(files.list, JSON.stringify(memories), { mode: 0o600 });
    await copyHistory?.(files.history, Date.now(), async () => textsOf(memories));
    rows = memories.length;
  }
  if (copyHistory) checkFile(files.history);
  return { files: readdirSync(folder), rows };
}

export async function verifyServer(folder: string): Promise<number> {
  const { history, entities } = filesIn(folder);
  if (existsSync(history)) checkFile(history);
  if (existsSync(entities)) for await (const row of dumpedRows(entities)) fromDump(row);
  let rows = 0;
  for await (const batch of memoriesOf(folder)) rows += batch.length;
  return rows;
}

export async function restoreServer(server: Server, folder: string): Promise<void> {
  const { postgres, table, entities, history, store } = server;
  const files = filesIn(folder);
  await verifyServer(folder);
  if (existsSync(files.list)) return restoreThroughApi(server, readList(files.list));
  const missing = (!postgres && "pgvector") || (existsSync(files.history) && !history && "history");
  if (!postgres || missing) {
    throw new MemtendError(
      `the backup of store "${store}" restores only as a whole, and the store has no \`${missing}\` now.`,
      `Set it under [store.${store}], or restore elsewhere: memtend restore --to DIR`,
    );
  }
  await withPostgres(postgres, (client) => client.query("CREATE EXTENSION IF NOT EXISTS vector"));
  await restoreTable(postgres, table, files.dump);
  if (existsSync(files.entities)) await restoreTable(postgres, entities, files.entities);
  else {
    await withPostgres(postgres, async (client) => {
      if (await hasTable(client, entities)) await client.query(`DELETE FROM ${quoteName(entities)}`);
    });
  }
  if (history && existsSync(files.history))
    restoreTables([{ live: history, copy: files.history, tables: HISTORY_TABLES }]);
}

/** The server picks new ids, and writes its own history of all this, so the copy of the history stays where it is. */
async function restoreThroughApi({ http, store }: Server, saved: Memory[]): Promise<void> {
  const added = (memory: Memory) => addition(toRow(memory, true) as Values);
  const contentOf = (memory: Memory) => JSON.stringify(added(memory));
  const surplus = new Map((await listWhole(http, store)).map((memory) => [memory.id, memory]));
  const absent = saved.filter((memory) => {
    const now = surplus.get(memory.id);
    return !(now && contentOf(now) === contentOf(memory) && surplus.delete(memory.id));
  });
  // An earlier restore, perhaps one that was cut short, may have added it under another id.
  const twins = new Map([...surplus.values()].map((memory) => [contentOf(memory), memory.id]));
  const additions = absent.filter((memory) => !surplus.delete(twins.get(contentOf(memory)) ?? "")).map(added);
  const deletions = [...surplus.values()].map((memory): Call => ({ type: "delete", memory }));
  for (const calls of [additions, deletions]) {
    const failed = (await callServer(http, calls)).find((answer) => "reason" in answer);
    if (failed) {
      throw new MemtendError(`the restore of store "${store}" is not complete: ${failed.reason}.`, "Run it again.");
    }
  }
}

export async function eraseInServerSnapshot(folder: string, erasure: Erasure): Promise<boolean> {
  const { dump, list, entities, history } = filesIn(folder);
  const plan = await planErasure(memoriesOf(folder), erasure, "snapshot");
  let changed = eraseHistory(history, plan, "snapshot");
  const keeps = (goes: boolean) => {
    changed ||= goes;
    return !goes;
  };
  const dropFrom = (file: string, goes: (memory: Memory) => boolean) =>
    filterDump(file, (row) => (keeps(goes(fromDump(row))) ? row : undefined));
  if (existsSync(entities)) await dropFrom(entities, ({ payload }) => entityGoes(plan, payload));
  if (existsSync(dump)) await dropFrom(dump, ({ id }) => plan.going.has(id));
  else writeFileSync(list, JSON.stringify(readList(list).filter(({ id }) => keeps(plan.going.has(id)))));
  return changed;
}
