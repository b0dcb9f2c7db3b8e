import { stamp } from "../base/time.js";
import type { State } from "./state.js";

export interface DigestRecord {
  seq: number;
  at: string;
  /** Under `state_dir/digests`, without its extension. Null for a mail. */
  file: string | null;
  /** For each of its rows, in order: the store, then the ids whose text it shows. */
  facts: string[][];
}

/** Two years of daily digests. */
const DIGESTS_KEPT = 730;

/** Notes a digest before it leaves. Returns the files of the records that made room for it. */
export function recordDigest(state: State, file: string | null, facts: string[][]): string[] {
  const { lastInsertRowid } = state
    .prepare("INSERT INTO digest (at, file, facts) VALUES (?, ?, ?)")
    .run(stamp(), file, JSON.stringify(facts));
  return state
    .prepare<[number], string | null>("DELETE FROM digest WHERE seq <= ? RETURNING file")
    .pluck()
    .all(Number(lastInsertRowid) - DIGESTS_KEPT)
    .flatMap((name) => name ?? []);
}

export function digestRecords(state: State): DigestRecord[] {
  return state
    .prepare<[], Omit<DigestRecord, "facts"> & { facts: string }>("SELECT * FROM digest ORDER BY seq")
    .all()
    .map((row) => ({ ...row, facts: JSON.parse(row.facts) as string[][] }));
}

export function updateDigestRecord(state: State, { seq, facts }: DigestRecord): void {
  state.prepare("UPDATE digest SET facts = ? WHERE seq = ?").run(JSON.stringify(facts), seq);
}
