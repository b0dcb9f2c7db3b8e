import { sqlBlock } from "../../base/sql-files.js";
import type { Store } from "../../stores/sqlite/store.js";
import { distance, type Kind } from "./kinds.js";

export const digestSql = (name: string) => sqlBlock("digest.sql", name);

/** A stretch of the log, sorted into kinds. Its facts wait in the store's `temp.change`. */
export interface Changes {
  /** The last log row covered. */
  head: number;
  /** When the first one was written. */
  since: string | null;
  counts: Map<Kind, number>;
  /** How many facts checks confirmed. */
  checked: number;
}

/** One changed fact, with the log row that the digest tells of. */
export interface Change {
  id: string | Buffer | null;
  seq: number;
  overwritten: number | null;
  bits: number;
  found: number;
  at: string;
  actor: string | null;
  action: string | null;
  event: string;
  other: string | null;
}

/** Reads the log after row `after`. Call it inside `store.read`, together with {@link listChanges}. */
export function readChanges(store: Store, after: number): Changes {
  const range = { after, head: store.logHead() };
  // In these kinds a source is only the place in the store's own file.
  const ownFiles = store.entry.kind === "notes" || store.entry.kind === "mcp-jsonl";
  store.db.function("memtend_distance", { deterministic: true }, (source) => (ownFiles ? 0 : distance(source)));
  store.db.aggregate("memtend_bits", { start: 0, step: (bits: number, changed: number) => bits | changed });
  store.db.exec(digestSql("tables"));
  store.prepare(digestSql("changes")).run(range);
  const counts = store.prepare<{ kind: Kind; n: number }>("SELECT kind, count(*) AS n FROM temp.change GROUP BY kind");
  return {
    ...(store.prepare(digestSql("totals")).get(range) as Pick<Changes, "since" | "checked">),
    head: range.head,
    counts: new Map(counts.all().map(({ kind, n }) => [kind, n])),
  };
}

/** The most suspect first, then the newest. */
export function listChanges(store: Store, kind: Kind, limit: number, offset = 0): Change[] {
  return store.prepare<Change>(digestSql("listed")).all({ kind, limit, offset });
}
