import { messageOf } from "../../base/errors.js";
import type { Change, Outcome, Values } from "../adapter.js";
import { createFile } from "../files/create.js";
import { readNotesFile, replaceFile } from "./files.js";
import type { Layout } from "./layout.js";
import { findMarkers, withoutMarkers } from "./markers.js";
import { type Note, oneLine, parseNotes } from "./parse.js";
import { baseId, baseOfId, byBaseId, copyId, fileOfVersion, toRow, versionOf } from "./rows.js";
import { applySplices, Placer, removals, type Splice, update } from "./splices.js";

type Knows = (id: string) => boolean;

/** In a folder, a new fact goes to the first of these that is there. */
const MAIN_FILES = ["MEMORY.md", "CLAUDE.md", "AGENTS.md"];
const ATTEMPTS = 3;

export function pushNotes(layout: Layout, changes: Change[], knows: Knows): Outcome[] {
  const files = layout.list();
  const byPath = new Map(files.map((file) => [layout.pathOf(file), file]));
  const main = layout.single ? files[0] : MAIN_FILES.find((name) => files.includes(name));
  const byFile = new Map<string, Change[]>();
  for (const change of changes) {
    const known =
      change.type === "insert"
        ? (change.replacesIn ?? byPath.get(formerPlace(change.values).path))
        : fileOfVersion(change.version);
    const file = known ?? main ?? "MEMORY.md";
    if (!known && !main) createFile(layout.pathOf(file));
    byFile.get(file)?.push(change) ?? byFile.set(file, [change]);
  }

  const outcomes = new Map<Change, Outcome>();
  for (const [file, its] of byFile) {
    const path = layout.pathOf(file);
    try {
      if (file !== main && !byPath.has(path) && its.every(({ type }) => type !== "insert")) {
        for (const change of its) outcomes.set(change, { status: change.type === "delete" ? "done" : "conflict" });
      } else for (const [change, outcome] of changeFile(file, path, its, knows)) outcomes.set(change, outcome);
    } catch (error) {
      for (const change of its)
        outcomes.set(change, { status: "waiting", reason: `${path} can't be changed: ${messageOf(error)}` });
    }
  }
  return changes.map((change) => outcomes.get(change) as Outcome);
}

function formerPlace({ source }: Values): { path: string; line: number | undefined } {
  const [, path = "", line] = /^file:(.*):(\d+)$/s.exec(source ?? "") ?? [];
  return { path, line: line === undefined ? undefined : Number(line) };
}

function changeFile(file: string, path: string, changes: Change[], knows: Knows): Map<Change, Outcome> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const before = readNotesFile(path);
    const outcomes = new Map<Change, Outcome>();
    const after = edit(file, before, changes, outcomes);
    if (after !== before && !replaceFile(path, after, before)) continue;

    const copies = byBaseId(file, parseNotes(file, after).notes);
    const taken = new Set<string>();
    for (const change of changes) {
      if (outcomes.has(change)) continue;
      if (change.type === "delete") {
        outcomes.set(change, { status: "done" });
        continue;
      }
      const base = baseId(file, { text: wordsOf(change.values) });
      let id = change.id;
      if (change.type === "insert" || baseOfId(id) !== base) {
        for (let index = 0; index === 0 || knows(id) || taken.has(id); index++) id = copyId(base, index);
      }
      taken.add(id);
      const candidates = copies.get(base) ?? [];
      const note =
        candidates.findLast(({ subject }) => subject === change.values.subject) ?? (candidates.at(-1) as Note);
      outcomes.set(change, { status: "done", row: toRow(id, file, path, note) });
    }
    return outcomes;
  }
  throw new Error("it is being edited");
}

function wordsOf({ fact }: Values): string {
  const text = oneLine(fact ?? "");
  return oneLine(withoutMarkers(text, findMarkers(text)));
}

/**
 * The file's text after the changes. Those that can't be made get an outcome. The result is parsed again, and must
 * have exactly the facts that are meant: removing a line can turn those under it into code, or into a heading.
 */
function edit(file: string, content: string, changes: Change[], outcomes: Map<Change, Outcome>): string {
  const parsed = parseNotes(file, content);
  const copies = byBaseId(file, parsed.notes);
  const placer = new Placer(content, parsed);
  const meant = new Map<Note | Change, string>(parsed.notes.map((note) => [note, note.text]));
  const used = new Set<Note>();
  const splices: Splice[] = [];
  const going: Note[] = [];
  const possible = changes.filter((change) => {
    if (change.type === "insert") {
      const replaced = copies.get(baseOfId(change.replaces ?? ""))?.[0];
      splices.push(...placer.place(change.values, replaced, formerPlace(change.values).line));
      return meant.set(change, wordsOf(change.values));
    }
    const same = copies.get(baseOfId(change.id)) ?? [];
    const fitting = same.filter((each) => !used.has(each) && versionOf(file, each) === change.version);
    const note = fitting.find((each) => copyId(baseOfId(change.id), same.indexOf(each)) === change.id) ?? fitting[0];
    if (!note) {
      outcomes.set(change, { status: change.type === "delete" && same.length === 0 ? "done" : "conflict" });
      return false;
    }
    used.add(note);
    if (change.type === "delete") {
      going.push(note);
      return meant.delete(note);
    }
    splices.push(...update(content, note, change.columns, change.values));
    return meant.set(note, wordsOf(change.values));
  });

  const result = applySplices(content, [...splices, ...removals(content, parsed, going), ...placer.newSections()]);
  const found = parseNotes(file, result).notes.map(({ text }) => text);
  if (found.sort().join("\n") === [...meant.values()].sort().join("\n")) return result;
  if (possible.length > 1) {
    const half = Math.ceil(possible.length / 2);
    return edit(file, edit(file, content, possible.slice(0, half), outcomes), possible.slice(half), outcomes);
  }
  for (const change of possible) {
    const cause =
      change.type === "delete"
        ? "the lines around it would change their meaning"
        : "Markdown would not read it as one note";
    outcomes.set(change, { status: "refused", reason: `in ${file}, ${cause}; edit the file by hand` });
  }
  return content;
}
