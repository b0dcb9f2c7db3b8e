import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "pg";
import { codeOf, MemtendError, messageOf } from "../../base/errors.js";
import type { Change, Outcome } from "../adapter.js";
import { Writer } from "./changes.js";
import { type Postgres, refusalOf, withPostgres } from "./connection.js";
import { dateSpeller, type Speller } from "./dates.js";
import { MemoryTable } from "./table.js";

/** In milliseconds: what a transaction aims to take, and how long it waits for a lock while it may hold others. */
const TARGET = 30;
const LOCK_TIMEOUT = 40;
const MAX_PARAMETERS = 65_535;

const BEGIN = `BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL lock_timeout = ${LOCK_TIMEOUT};
  SET LOCAL idle_in_transaction_session_timeout = '10s'`;

const BUSY: Outcome = { status: "waiting", reason: "another transaction holds a lock on its row or table" };

const isContention = (error: unknown) => /^(55P03|40001|40P01)$/.test(codeOf(error));

/** Sends changes in transactions so short that no writer notices. One that fails is halved, down to the row at fault. */
export class Pusher {
  #size = 8;
  #waited = 0;
  #spell: Speller | undefined;

  /** `patience` is how long it waits for locks in all, between two calls of `renew`. */
  constructor(readonly patience: number) {}

  renew(): void {
    this.#waited = 0;
  }

  async push(server: Postgres, changes: Change[]): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    const byId = new Map<string, Outcome>();
    await withPostgres(server, async (client) => {
      const table = await MemoryTable.describe(client, server.store);
      this.#spell ??= dateSpeller();
      const writer = new Writer(client, table, this.#spell);
      const largest = Math.floor(MAX_PARAMETERS / table.columns.length);
      while (outcomes.length < changes.length) {
        const next = changes.slice(outcomes.length, outcomes.length + Math.min(this.#size, largest));
        const other = next.findIndex(({ type }) => type !== next[0]?.type);
        const batch = other < 0 ? next : next.slice(0, other);
        for (const [at, outcome] of (await this.#attempt(client, batch, () => writer.make(batch, byId))).entries()) {
          outcomes.push(outcome);
          if (outcome.status !== "done") byId.set((batch[at] as Change).id, outcome);
        }
      }
    });
    return outcomes;
  }

  /** Returns no outcomes if the changes are to be tried again. */
  async #attempt(client: Client, batch: Change[], make: () => Promise<Outcome[]>): Promise<Outcome[]> {
    const began = performance.now();
    const patient = this.#waited < this.patience;
    try {
      await client.query(BEGIN);
      // It takes four round trips, however few its rows.
      const floor = 4 * (performance.now() - began);
      const outcomes = await make();
      await commit(client);
      const quick = performance.now() - began < TARGET + floor;
      this.#size = quick ? Math.min(Math.ceil(this.#size * 1.5), 1000) : Math.ceil(batch.length / 2);
      return outcomes;
    } catch (error) {
      const reason = refusalOf(error);
      if (!reason && !isContention(error)) throw error;
      await client.query("ROLLBACK");
      if (!reason && !patient) return batch.map(() => BUSY);
      this.#size = Math.ceil(batch.length / 2);
      if (reason) return batch.length === 1 ? [{ status: "refused", reason }] : [];
      if (batch.length === 1) await sleep(LOCK_TIMEOUT);
      this.#waited += performance.now() - began;
      return [];
    }
  }
}

/** A commit that was cut off may have been made, and must not be sent again: the next pull tells. */
async function commit(client: Client): Promise<void> {
  try {
    await client.query("COMMIT");
  } catch (error) {
    if (refusalOf(error) || isContention(error)) throw error;
    throw new MemtendError(
      `PostgreSQL at ${client.host}:${client.port} went away during a commit: ${messageOf(error)}.`,
      "Once it is back, run: memtend apply",
    );
  }
}
