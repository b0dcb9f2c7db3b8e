import { counted } from "../../text/figures.js";
import type { Finding } from "../adapter.js";
import { columnsOf, withFile } from "./database.js";
import { historyShape, historyTable } from "./history.js";
import type { Layout } from "./layout.js";
import { linksOf } from "./memory.js";
import { entitiesIn, memoriesIn } from "./points.js";

/** Text that mem0 no longer serves, and that anyone with its files can still read. */
export function auditFiles({ vectors, entities, history }: Layout): Finding[] {
  const stored = new Set<string>();
  for (const points of memoriesIn(vectors)) for (const { id } of points) stored.add(id);
  const findings: Finding[] = [];
  const note = (topic: string, count: number, [one, many]: [string, string], where: string) => {
    const text = `${counted(count, one, many)} can still be read in ${where}.`;
    if (count > 0) findings.push({ topic, count, text });
  };

  if (historyTable(history)) {
    withFile(history, (db) => {
      const { table, before, after } = historyShape(db);
      const ids = (where: string) =>
        db.prepare(`SELECT memory_id FROM ${table} WHERE ${where}`).pluck().all() as string[];
      const deleted = new Set(ids(`is_deleted AND ${before} IS NOT NULL`).filter((id) => !stored.has(id)));
      note("deleted-text", deleted.size, ["deleted memory", "deleted memories"], history);
      const earlier = ids(`${before} <> ${after}`).filter((id) => stored.has(id));
      note("earlier-wordings", earlier.length, ["earlier wording", "earlier wordings"], history);
      if (columnsOf(db, "messages").length === 0) return;
      const messages = db.prepare("SELECT count(*) FROM messages").pluck().get() as number;
      note("raw-messages", messages, ["raw chat message", "raw chat messages"], history);
    });
  }
  let orphans = 0;
  for (const points of entitiesIn(entities)) {
    orphans += points.filter(({ payload }) => !linksOf(payload)?.some((id) => stored.has(id))).length;
  }
  note("orphan-entities", orphans, ["phrase from a deleted memory", "phrases from deleted memories"], entities);
  return findings;
}
