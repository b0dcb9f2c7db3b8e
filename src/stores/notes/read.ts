import { basename } from "node:path";
import { messageOf } from "../../base/errors.js";
import type { Pull, Row } from "../adapter.js";
import { fileStamp } from "../files/fingerprint.js";
import { lineDates } from "./blame.js";
import { readNotesFile } from "./files.js";
import type { Layout } from "./layout.js";
import { pastDate } from "./markers.js";
import { byBaseId, copyIds, toRow } from "./rows.js";

/** Files in hand at once: git answers for some while others are parsed. */
const AT_ONCE = 8;

/** Reads the files that have changed since the last reading. The cursor has each file's stamp. */
export async function readNotes(layout: Layout, pull: Pull): Promise<string> {
  const before = new Map<string, string>(JSON.parse(pull.cursor ?? "[]"));
  const after = new Map<string, string>();
  const changed: string[] = [];
  const files = layout.list();
  for (const file of files) {
    const stamp = fileStamp(layout.pathOf(file));
    if (stamp !== undefined) after.set(file, stamp);
    if (stamp === undefined || stamp !== before.get(file)) changed.push(file);
  }
  if (changed.length === 0 && before.size === files.length && pull.cursor) {
    pull.keepRest();
    return pull.cursor;
  }

  const fresh = new Set(changed);
  for (const file of files) if (!fresh.has(file)) pull.keepFile(file);
  const knows = pull.size() === 0 ? () => false : (id: string) => pull.knows(id);
  for (let first = 0; first < changed.length; first += AT_ONCE) {
    const batches = changed.slice(first, first + AT_ONCE).map(async (file) => {
      try {
        return await rowsOf(file, layout.pathOf(file), knows);
      } catch (error) {
        if (layout.single) throw new Error(`${layout.pathOf(file)}: ${messageOf(error)}`, { cause: error });
        pull.warn(`${layout.pathOf(file)} was not read: ${messageOf(error)}.`);
        pull.keepFile(file);
        after.delete(file);
        return [];
      }
    });
    pull.put((await Promise.all(batches)).flat());
  }
  return JSON.stringify(files.map((file) => [file, after.get(file) ?? ""]));
}

async function rowsOf(file: string, path: string, knows: (id: string) => boolean): Promise<Row[]> {
  const content = readNotesFile(path);
  const { parseNotes } = await import("./parse.js");
  const named = [...byBaseId(file, parseNotes(file, content).notes)]
    .flatMap(([base, copies]) => {
      const ids = copyIds(base, copies.length, knows);
      return copies.map((note, index) => ({ id: ids[index] as string, note }));
    })
    .sort((a, b) => a.note.start - b.note.start);

  const undated = new Set(named.filter(({ id, note }) => !knows(id) && !pastDate(note.text)));
  const dates = undated.size > 0 ? await lineDates(path) : new Map<string, string>();
  const lines = dates.size > 0 ? content.split(/\r\n?|\n/) : [];
  return named.map((each) => {
    const { id, note } = each;
    if (!undated.has(each)) return toRow(id, file, path, note);
    const count = content.slice(note.start, note.end).split(/\r\n?|\n/).length;
    const blamed = lines.slice(note.line - 1, note.line - 1 + count).map((line) => dates.get(line.trim()));
    // A note is as young as its youngest line. A daily file's name dates what git doesn't know.
    const written = blamed.includes(undefined) ? undefined : blamed.sort().at(-1);
    return toRow(id, file, path, note, written ?? pastDate(basename(file)));
  });
}
