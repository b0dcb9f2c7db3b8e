import type { Store } from "../stores/sqlite/store.js";
import { maskCredentials, maskFact } from "../text/credentials.js";
import { essence, firstTextHash, type SourceRow, SUBJECTS_OF_A_TEXT, subjectHash, textHash } from "./entry.js";
import { readSource } from "./follow.js";
import { withIndex } from "./open.js";

/** The index knows only hashes, so each of its answers is checked against the store. */
function lookUp(
  store: Store,
  column: string,
  hash: number,
  limit: number,
  fits: (row: SourceRow) => boolean,
): string[] {
  return withIndex(store, (index) => {
    const ids: string[] = [];
    const entries = index.prepare<{ id: string }>(`SELECT id FROM entry WHERE ${column} = ? ORDER BY n DESC`);
    for (const { id } of entries.iterate(hash)) {
      if (ids.length >= limit) break;
      const row = readSource(store, id);
      if (row && fits(row)) ids.push(id);
    }
    return ids;
  });
}

const MAX_DUPLICATES = 100;

/** The live or held facts that say the same under the same subject, newest first. */
export function findDuplicates(store: Store, subject: string, fact: string): string[] {
  const hash = textHash(maskCredentials(subject), maskFact(subject, fact));
  return lookUp(
    store,
    "text_hash",
    hash,
    MAX_DUPLICATES,
    (row) =>
      (row.state === "live" || row.state === "held") &&
      essence(row.subject) === essence(subject) &&
      essence(row.fact) === essence(fact),
  );
}

/** The live facts with this subject, newest first. */
export function findBySubject(store: Store, subject: string, limit: number): string[] {
  const hash = subjectHash(maskCredentials(subject));
  return lookUp(
    store,
    "subject_hash",
    hash,
    limit,
    (row) => row.state === "live" && essence(row.subject) === essence(subject),
  );
}

/** Whether a held fact says this, under any subject. */
export function isHeldText(store: Store, fact: string): boolean {
  const first = firstTextHash(maskCredentials(fact));
  const sql = "SELECT id FROM entry WHERE text_hash >= ? AND text_hash < ? AND +kind = 'held'";
  return withIndex(store, (index) => index.column<string>(sql, first, first + SUBJECTS_OF_A_TEXT)).some((id) => {
    const row = readSource(store, id);
    return row?.state === "held" && essence(row.fact) === essence(fact);
  });
}
