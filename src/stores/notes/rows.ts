import type { Row } from "../adapter.js";
import { fingerprint } from "../files/fingerprint.js";
import { type Marker, pastDate } from "./markers.js";
import type { Note } from "./parse.js";

/** How many of a repeated line's copies may have gone before the others lose their ids. */
const GAPS = 8;

/** A note is known by its file and its words, so it keeps its id and its age wherever it moves in the file. */
export function baseId(file: string, note: Pick<Note, "text">): string {
  return fingerprint(file, note.text);
}

function markedDate(note: Note, word: Marker["word"]): string | undefined {
  // Of two expiries the later counts, so that no reading of the line removes it early.
  return note.markers
    .filter((marker) => marker.word === word)
    .map(({ date }) => date)
    .sort()
    .at(-1);
}

/** It names the file too, which is how a change finds it. */
export function versionOf(file: string, note: Note): string {
  return `${fingerprint(note.subject, note.text, markedDate(note, "confirmed"), markedDate(note, "expires"))}${file}`;
}

export const fileOfVersion = (version: string) => version.slice(12);
export const baseOfId = (id: string) => id.slice(0, 12);

export function copyId(base: string, index: number): string {
  return index === 0 ? base : `${base}-${index + 1}`;
}

export function byBaseId(file: string, notes: Note[]): Map<string, Note[]> {
  const copies = new Map<string, Note[]>();
  for (const note of notes) {
    const base = baseId(file, note);
    copies.get(base)?.push(note) ?? copies.set(base, [note]);
  }
  return copies;
}

/** The ids of a line's copies, in order. Those that are known come first, so removing one renames no other. */
export function copyIds(base: string, copies: number, knows: (id: string) => boolean): string[] {
  if (copies === 1 && knows(base)) return [base];
  const ids = Array.from({ length: copies + GAPS }, (_, index) => copyId(base, index));
  const known = new Set(ids.filter(knows));
  return [...known, ...ids.filter((id) => !known.has(id))].slice(0, copies);
}

/** `written` is the date of a line that has none of its own. */
export function toRow(id: string, file: string, path: string, note: Note, written?: string): Row {
  const confirmed = markedDate(note, "confirmed");
  const created_at = pastDate(note.text) ?? written;
  return {
    id,
    version: versionOf(file, note),
    subject: note.subject,
    fact: note.text,
    source: `file:${path}:${note.line}`,
    created_at,
    confirmed_at: confirmed ?? created_at,
    expires_at: markedDate(note, "expires") ?? null,
    file,
    line: note.line,
  };
}
