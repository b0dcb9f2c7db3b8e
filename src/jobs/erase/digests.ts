import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { entriesOf } from "../../backups/catalog.js";
import type { Config } from "../../config/schema.js";
import { HTML_ROW } from "../../mail/html.js";
import { PARTIAL, writeWhole } from "../../mail/saved.js";
import { TEXT_ROW } from "../../mail/text.js";
import { type DigestRecord, digestRecords, updateDigestRecord } from "../../state/digests.js";
import { readState, type State } from "../../state/state.js";
import type { Work } from "./work.js";

const formats = [
  { extension: ".txt", row: TEXT_ROW, blank: "- (erased)" },
  { extension: ".html", row: HTML_ROW, blank: "<li>(erased)</li>" },
];

const entities: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"' };

/** A row as its text was stored, near enough to search it. */
function unescaped(row: string): string {
  return row.replace(/&\w+;/g, (entity) => entities[entity] ?? entity).replace(/\[([.:])\]/g, "$1");
}

/** For each row of a digest, whether it shows one of the facts. */
function carriedTest(works: Work[]): (record: DigestRecord) => boolean[] {
  const doomed = new Map(works.map(({ entry, task }) => [entry.name, new Set(task.ids.map((id) => id ?? ""))]));
  return ({ facts }) => facts.map(([store = "", ...ids]) => ids.some((id) => doomed.get(store)?.has(id)));
}

/** When the mails that carried these facts were sent. */
export function mailDates(config: Config, works: Work[]): string[] {
  const carried = carriedTest(works);
  return readState(config, digestRecords).flatMap((record) =>
    record.file === null && carried(record).includes(true) ? [record.at] : [],
  );
}

/** Blanks the facts' rows in the saved digests, and leaves the rest. Returns whether there were any. */
export function eraseInDigests(config: Config, works: Work[]): boolean {
  const folder = join(config.state_dir, "digests");
  const carried = carriedTest(works);
  const byFile = new Map(readState(config, digestRecords).map((record) => [record.file, carried(record)]));
  rmSync(join(folder, PARTIAL), { force: true });
  let changed = false;
  for (const name of entriesOf(folder)) {
    const format = formats.find(({ extension }) => name.endsWith(extension));
    if (!format) continue;
    const known = byFile.get(name.slice(0, -format.extension.length)) ?? [];
    const before = readFileSync(join(folder, name), "utf8");
    let index = 0;
    const after = before.replace(format.row, (row) =>
      known[index++] || works.some((work) => work.matches(unescaped(row))) ? format.blank : row,
    );
    if (after === before) continue;
    writeWhole(join(folder, name), after);
    changed = true;
  }
  return changed;
}

/** Drops the facts' ids from the records, once nothing more needs them. */
export function forgetCarried(state: State, works: Work[]): void {
  const carried = carriedTest(works);
  for (const record of digestRecords(state)) {
    const rows = carried(record);
    if (!rows.includes(true)) continue;
    updateDigestRecord(state, { ...record, facts: record.facts.map((facts, index) => (rows[index] ? [] : facts)) });
  }
}
