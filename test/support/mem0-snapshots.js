import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { memoriesIn } from "../../src/stores/mem0/points.js";

export async function snapshotOf(site) {
  const folder = mkdtempSync(join(site.dir, "snapshot-"));
  await site.adapter().snapshot(folder);
  return folder;
}

/** Has the agent add, update and delete without a pause until `work` ends. A write that fails is thrown. */
export async function writeUntil(agent, work) {
  let ended = false;
  const write = async () => {
    for (let round = 0; !ended; round++) {
      const id = await agent.add(`note ${round}`);
      await agent.update(id, `note ${round} again`);
      if (round % 4 > 0) await agent.delete(id);
    }
  };
  await Promise.all([
    write(),
    work().finally(() => {
      ended = true;
    }),
  ]);
}

/** Replays a history, and returns the ids for which it ends otherwise than the `memories`: a vector file, or rows. */
export function disagreements(memories, history) {
  const stored = typeof memories === "string" ? [...memoriesIn(memories)].flat() : memories;
  const texts = new Map(stored.map(({ id, payload }) => [id, payload.data]));
  const db = new Database(history, { readonly: true });
  const table = db.prepare("SELECT name FROM sqlite_schema WHERE name LIKE '%history'").pluck().get();
  const events = db.prepare(`SELECT * FROM ${table} ORDER BY rowid`).all();
  db.close();
  const replayed = new Map(events.map((event) => [event.memory_id, event.new_value ?? event.new_memory ?? undefined]));
  const ids = [...new Set([...texts.keys(), ...replayed.keys()])].filter((id) => texts.get(id) !== replayed.get(id));
  return { ids, events: events.length };
}
