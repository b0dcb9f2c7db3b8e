import { quoteName } from "../../../base/database.js";
import type { StoreConfig } from "../../../config/schema.js";
import type { Adapter, Erased, Erasure } from "../../adapter.js";
import { hasTable } from "../../postgres/catalog.js";
import { withPostgres } from "../../postgres/connection.js";
import { SERVER_TRACES } from "../../postgres/erase.js";
import { pushChanges } from "../changes.js";
import { entityGoes, eraseHistory, historyBeyondReach, type Plan, planErasure } from "../erase.js";
import { filesOf } from "../layout.js";
import { type Memory, toRow } from "../memory.js";
import { callServer, findOnServer } from "./api.js";
import { listWhole } from "./list.js";
import { describeServer, type Server } from "./server.js";
import { restoreServer, snapshotServer } from "./snapshot.js";
import { findInTable, pullTable, rowsOf } from "./table.js";

/** A store behind a self-hosted mem0 server. */
export function openServer(entry: StoreConfig): Omit<Adapter, "verify" | "eraseInSnapshot"> {
  const server = describeServer(entry);
  const { http, postgres, table, history } = server;
  const rowOf = (memory: Memory) => toRow(memory, true);
  /** The table's and the API's spelling of a memory can differ in its metadata, but never in these. */
  const isCurrent = async (pulled: Memory) => {
    const now = (await findOnServer(http, [pulled.id])).get(pulled.id);
    return !now || (["fact", "confirmed_at"] as const).every((column) => rowOf(now)[column] === rowOf(pulled)[column]);
  };

  return {
    carries: ["fact", "expires_at"],
    hides: ["expired"],
    backupBeforePush: true,
    async read(pull) {
      if (!history && !entry.snapshot) {
        pull.warn("the server's history file is in no backup; set `history`, or a `snapshot` command that copies it.");
      }
      if (postgres) return pullTable(postgres, table, pull);
      pull.put((await listWhole(http, entry.name)).map(rowOf));
      return undefined;
    },
    push: (changes) =>
      pushChanges(
        { find: (ids) => find(server, ids), call: (calls) => callServer(http, calls, isCurrent), toRow: rowOf },
        changes,
      ),
    erase: (erasure) => erase(server, erasure),
    files: () => filesOf(history ? [history] : []),
    snapshot: (folder) => snapshotServer(server, folder),
    restore: (folder) => restoreServer(server, folder),
  };
}

function find({ http, postgres, table }: Server, ids: string[]): Promise<Map<string, Memory>> {
  return postgres ? withPostgres(postgres, (client) => findInTable(client, table, ids)) : findOnServer(http, ids);
}

async function erase(server: Server, erasure: Erasure): Promise<Erased> {
  const { http, postgres, table, history, store } = server;
  const plan = postgres
    ? await withPostgres(postgres, async (client) => {
        await client.query("BEGIN READ ONLY");
        return planErasure(rowsOf(client, table), erasure, "live");
      })
    : await planErasure([await listWhole(http, store)], erasure, "live");
  // Before, while the memories can still tell a later try whose messages to clear; and after, for their deletions.
  if (history) eraseHistory(history, plan, "live");
  await eraseEntities(server, plan);
  const present = [...(await find(server, [...plan.going])).values()];
  const answers = await callServer(
    http,
    present.map((memory) => ({ type: "delete", memory })),
  );
  if (history && present.length > 0) eraseHistory(history, plan, "live");

  const beyondReach = [
    `the dead rows of the table "${table}" and its entities, until you run VACUUM FULL on them`,
    SERVER_TRACES,
    "the mem0 server's log",
    ...(postgres ? [] : ["mem0's entities, until the store has `pgvector`"]),
    ...historyBeyondReach(history, plan),
  ];
  const left = await find(
    server,
    present.map(({ id }) => id),
  );
  const waiting =
    answers.find((answer) => "reason" in answer)?.reason ?? "the server reported the delete, but still has the memory";
  return left.size > 0 ? { waiting, beyondReach } : { beyondReach };
}

/** The API has no route for them, and its delete leaves them unless the server has used them since it started. */
async function eraseEntities({ postgres, entities }: Server, plan: Plan): Promise<void> {
  if (!postgres) return;
  await withPostgres(postgres, async (client) => {
    if (!(await hasTable(client, entities))) return;
    await client.query("BEGIN");
    for await (const batch of rowsOf(client, entities)) {
      const going = batch.filter(({ payload }) => entityGoes(plan, payload)).map(({ id }) => id);
      await client.query(`DELETE FROM ${quoteName(entities)} WHERE id = ANY ($1)`, [going]);
    }
    await client.query("COMMIT");
  });
}
