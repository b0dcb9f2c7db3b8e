import { realpathSync, rmSync } from "node:fs";
import type { Erasure } from "../adapter.js";
import { draftOf, readNotesFile, replaceFile } from "./files.js";
import type { Layout } from "./layout.js";
import { parseNotes } from "./parse.js";
import { baseId, baseOfId } from "./rows.js";
import { applySplices, removal, removals } from "./splices.js";

/**
 * Removes the facts' lines. In a backup, every other line that matches goes too; in the user's files it would be one
 * that no plan has shown, so it is left for the receipt to name.
 */
export function eraseNotes(layout: Layout, erasure: Erasure, inBackup: boolean): { changed: boolean; busy: string[] } {
  const ids = new Set(erasure.ids.map(baseOfId));
  const result = { changed: false, busy: [] as string[] };
  for (const file of layout.list()) {
    const path = layout.pathOf(file);
    rmSync(draftOf(realpathSync(path)), { force: true });
    const content = readable(path);
    const parsed = parseNotes(file, content);
    const notes = parsed.notes.filter(
      (note) => ids.has(baseId(file, note)) || (inBackup && erasure.matches(note.text)),
    );
    const lines = [...(inBackup ? content.matchAll(/[^\r\n]+/g) : [])]
      .filter(([line]) => erasure.matches(line))
      .map(({ 0: line, index }) => ({ start: index, end: index + line.length }))
      .filter((line) => !notes.some(({ start, end }) => start < line.end && end > line.start));
    const splices = [...removals(content, parsed, notes), ...lines.map((line) => removal(content, line))];
    if (splices.length === 0) continue;
    if (replaceFile(path, applySplices(content, splices), content)) result.changed = true;
    else result.busy.push(path);
  }
  return result;
}

/** A file that can't be read has given no facts. The search of its bytes still finds what it holds. */
function readable(path: string): string {
  try {
    return readNotesFile(path);
  } catch {
    return "";
  }
}
