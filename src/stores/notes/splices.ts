import type { Column, Values } from "../adapter.js";
import { markerText, pastDate } from "./markers.js";
import { type Note, type Notes, oneLine, STUB } from "./parse.js";

/** Puts `text` in place of the characters from `start` to `end`. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** Splices at one place keep their order. */
export function applySplices(content: string, splices: Splice[]): string {
  let result = "";
  let from = 0;
  for (const { start, end, text } of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    result += content.slice(from, start) + text;
    from = Math.max(from, end);
  }
  return result + content.slice(from);
}

function lineStart(content: string, offset: number): number {
  let start = offset;
  while (start > 0 && !"\r\n".includes(content[start - 1] as string)) start--;
  return start === 0 && content.startsWith("\uFEFF") ? 1 : start;
}

function lineEnd(content: string, offset: number): number {
  let end = offset;
  while (end < content.length && !"\r\n".includes(content[end] as string)) end++;
  return end;
}

export function removal(content: string, { start, end }: { start: number; end: number }): Splice {
  const last = lineEnd(content, end);
  return { start: lineStart(content, start), end: last + (content.startsWith("\r\n", last) ? 2 : 1), text: "" };
}

/** Removes the notes' lines. An item in which something stays keeps its bullet and a stub, until the last of that goes. */
export function removals(content: string, { stubs }: Notes, notes: Note[]): Splice[] {
  const around = stubs.filter(({ end, itemEnd = 0 }) => notes.some(({ start }) => start > end && start < itemEnd));
  const removed = new Map<number, number>();
  const blank = /[ \t>]*(?:\r\n?|\n)/y;
  const nextKept = (from: number): number => {
    for (let at = from; ; ) {
      blank.lastIndex = at;
      const next = removed.get(at) ?? (blank.test(content) ? blank.lastIndex : undefined);
      if (next === undefined) return at;
      at = next;
    }
  };
  return [...notes, ...around]
    .sort((a, b) => b.start - a.start)
    .map(({ start, end, itemEnd }) => {
      const lines = removal(content, { start, end });
      if (itemEnd !== undefined && nextKept(lines.end) < itemEnd) return { start, end, text: STUB };
      removed.set(lines.start, lines.end);
      return lines;
    });
}

/** A confirmation that is only the day on which memtend first saw the note is none. */
function confirmation({ confirmed_at, created_at, fact }: Values): string | null {
  const marked = confirmed_at?.length === 10 && confirmed_at !== pastDate(fact ?? "");
  return marked || confirmed_at !== created_at ? confirmed_at : null;
}

function markersOf(values: Values): string {
  const confirmed = confirmation(values);
  return [
    confirmed && markerText("confirmed", confirmed),
    values.expires_at && markerText("expires", values.expires_at),
  ]
    .map((marker) => (marker ? ` ${marker}` : ""))
    .join("");
}

export function update(content: string, note: Note, columns: Column[], values: Values): Splice[] {
  const text = oneLine(values.fact ?? "");
  if (columns.includes("fact") && text !== note.text) {
    return [{ start: note.start, end: note.end, text: text + markersOf(values) }];
  }
  // Every column comes with an undo, which confirms nothing.
  const dates = {
    confirmed: columns.includes("fact") ? confirmation(values) : values.confirmed_at,
    expires: values.expires_at,
  };
  return (["confirmed", "expires"] as const)
    .filter((word) => columns.includes(`${word}_at`))
    .flatMap((word) => {
      const date = dates[word];
      const marker = date ? markerText(word, date) : "";
      const old = note.markers.filter((each) => each.word === word);
      if (old.length === 0) return [{ start: note.end, end: note.end, text: marker && ` ${marker}` }];
      return old.map(({ start, end }, index) =>
        marker && index === 0 ? { start: content.indexOf("(", start), end, text: marker } : { start, end, text: "" },
      );
    });
}

/** Finds new notes their places in one file: under their subjects' headings, which it adds where they are missing. */
export class Placer {
  readonly #content: string;
  readonly #parsed: Notes;
  readonly #eol: string;
  readonly #sections = new Map<string, string>();
  readonly #filled = new Set<number>();

  constructor(content: string, parsed: Notes) {
    this.#content = content;
    this.#parsed = parsed;
    this.#eol = /\r\n?|\n/.exec(content)?.[0] ?? "\n";
  }

  /** `before` is the note that it replaces, and `line` the one that it had before it was removed. */
  place(values: Values, before: Note | undefined, line = Number.POSITIVE_INFINITY): Splice[] {
    const content = this.#content;
    const eol = this.#eol;
    const text = oneLine(values.fact ?? "") + markersOf(values);
    const subject = oneLine(values.subject ?? "") || "Notes";
    const at = (offset: number, added: string) => [{ start: offset, end: offset, text: added }];
    const prefix = (note: Note) => content.slice(lineStart(content, note.start), note.start);

    const stub = this.#parsed.stubs.find((each) => each.line === line && each.subject === subject);
    if (stub && !before && !this.#filled.has(line)) {
      this.#filled.add(line);
      return [{ start: stub.start, end: stub.end, text }];
    }
    const siblings = this.#parsed.notes.filter((note) => note.subject === subject && note.outermost);
    const next = before?.subject === subject ? before : siblings.find((note) => note.line >= line);
    // Below the item that it replaces, a successor takes over what is nested there.
    if (next && next === before && (next.itemEnd ?? 0) > lineEnd(content, next.end)) {
      return at(lineEnd(content, next.end), eol + prefix(next) + text);
    }
    if (next) {
      const tail = content.slice(next.end, lineEnd(content, next.end)).trimEnd();
      const apart = next.itemEnd === undefined && !prefix(next).includes("|") ? prefix(next).trimEnd() + eol : "";
      return at(lineStart(content, next.start), prefix(next) + text + tail + eol + apart);
    }
    const last = siblings.at(-1);
    if (last?.itemEnd !== undefined) return at(lineEnd(content, last.itemEnd), eol + prefix(last) + text);
    if (last) return at(lineEnd(content, last.end), eol + eol + text);
    const heading = this.#parsed.headings.get(subject);
    if (heading !== undefined) return at(lineEnd(content, heading), `${eol}- ${text}`);
    this.#sections.set(subject, `${this.#sections.get(subject) ?? ""}- ${text}${eol}`);
    return [];
  }

  newSections(): Splice[] {
    const { length } = this.#content;
    const eol = this.#eol;
    const gap = length === 0 ? "" : /[\r\n]$/.test(this.#content) ? eol : eol + eol;
    const text = [...this.#sections].map(([subject, items]) => `## ${subject}${eol}${eol}${items}`).join(eol);
    return text ? [{ start: length, end: length, text: gap + text }] : [];
  }
}
