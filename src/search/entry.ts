import { hasCredential, maskCredentials, maskFact } from "../text/credentials.js";
import { soundsTemporary } from "../text/temporary.js";
import { termsOf } from "./terms.js";

/** Why a fact would be reviewed. An "overdue" one is due only once it has gone unconfirmed for long enough. */
export type EntryKind = "held" | "ended" | "expiry" | "flagged" | "temporary" | "overdue";

/** The block `source_columns` of sql/index.sql. Dates are Julian days. */
export interface SourceRow {
  id: string;
  subject: string;
  fact: string;
  source: string;
  state: "live" | "held" | "expired" | "replaced";
  confirmed: number;
  expires: number | null;
  unreadable: number;
  approved_by: string | null;
  untrusted: number;
  has_predecessor: number;
}

export interface Entry {
  id: string;
  kind: EntryKind | null;
  confirmed: number;
  expires: number | null;
  expired: number;
  text_hash: number | null;
  subject_hash: number | null;
  terms: string | null;
}

/** Text without the differences that retyping it makes. */
export function essence(text: string): string {
  return text
    .normalize("NFC")
    .toLowerCase()
    .replace(/\s{2,}|[^\S ]/g, " ")
    .trim()
    .replace(/[.。।]$/, "");
}

/** FNV-1a. It only narrows a lookup: the store has the last word. */
function hash(text: string): number {
  let sum = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) sum = Math.imul(sum ^ text.charCodeAt(index), 0x01000193);
  return sum | 0;
}

/** The hashes take masked text, so that not even a hash of a credential is kept. */
export const subjectHash = (subject: string) => hash(essence(subject));

/** The hashes of one text under every subject are neighbours, within this range. */
export const SUBJECTS_OF_A_TEXT = 2 ** 20;
export const firstTextHash = (fact: string) => hash(essence(fact)) * SUBJECTS_OF_A_TEXT;
export const textHash = (subject: string, fact: string) =>
  firstTextHash(fact) + (subjectHash(subject) & (SUBJECTS_OF_A_TEXT - 1));

/** A fact with a credential counts as held from the moment it is written, unless a person has approved it. */
export function toEntry(row: SourceRow): Entry | undefined {
  if (row.state === "replaced") return undefined;
  const { id, confirmed, expires } = row;
  const entry: Entry = {
    id,
    kind: null,
    confirmed,
    expires,
    expired: 0,
    text_hash: null,
    subject_hash: null,
    terms: null,
  };
  if (row.state === "expired") return { ...entry, expired: 1, kind: row.has_predecessor ? "ended" : null };

  const subject = maskCredentials(row.subject);
  const fact = maskFact(row.subject, row.fact);
  const secret = subject !== row.subject || fact !== row.fact || hasCredential(row.source);
  entry.text_hash = textHash(subject, fact);
  if (row.state === "held" || (secret && (row.approved_by ?? "adoption") === "adoption")) entry.kind = "held";
  else {
    entry.kind = liveKind(row);
    entry.subject_hash = subjectHash(subject);
    entry.terms = termsOf(`${subject}\n${fact}`);
  }
  return entry;
}

function liveKind(row: SourceRow): EntryKind {
  if (row.unreadable) return "expiry";
  if (row.untrusted && row.approved_by === "adoption") return "flagged";
  return row.expires === null && soundsTemporary(row.fact) ? "temporary" : "overdue";
}
