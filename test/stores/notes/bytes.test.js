import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { layoutOf } from "../../../src/stores/notes/layout.js";
import { parseNotes, STUB } from "../../../src/stores/notes/parse.js";
import { pushNotes } from "../../../src/stores/notes/push.js";
import { baseId, toRow } from "../../../src/stores/notes/rows.js";
import { scratchFolder } from "../../support/site.js";

const FILE = "MEMORY.md";
const options = { seed: 1, numRuns: 250 };

const line = fc.oneof(
  fc.tuple(
    fc.constantFrom("- ", "- ", "* ", "1. ", "  - ", "\t- ", "> ", "> - ", "", "", "  ", "    ", "# ", "- [ ] "),
    fc.constantFrom("fact", "चाय 🌿", "a `b` *c*", "$& $1 \\", "x | y"),
    fc.constantFrom("", "", " ", "\t", " (expires 2099-01-01)", " (confirmed 2020-01-01)"),
  ),
  fc.constantFrom("", "", " ", "```", "---", "<!-- note -->", "|---|---|").map((text) => [text]),
);

/** A file with mixed line ends. */
const file = fc
  .record({
    mark: fc.constantFrom("", "\uFEFF"),
    lines: fc.array(fc.tuple(line, fc.constantFrom("\n", "\n", "\r\n")), { minLength: 1, maxLength: 14, size: "max" }),
    ended: fc.boolean(),
  })
  .map(({ mark, lines, ended }) => {
    const text = lines
      .map(([[lead, words, tail], end], at) => (words ? `${lead}${words} ${at}${tail}` : lead) + end)
      .join("");
    return mark + (ended ? text : text.replace(/\r?\n$/, ""));
  });

/** Makes a change to one note of each file. `check` gets those that were made; a refusal must change nothing. */
function forAnyNote(changeOf, check) {
  const path = join(scratchFolder(), FILE);
  let made = 0;
  fc.assert(
    fc.property(file, fc.nat(), (before, choice) => {
      const { notes } = parseNotes(FILE, before);
      fc.pre(notes.length > 0 && new Set(notes.map(({ text }) => text)).size === notes.length);
      const note = notes[choice % notes.length];
      writeFileSync(path, before);
      const row = toRow(baseId(FILE, note), FILE, path, note);
      const [{ status }] = pushNotes(layoutOf(path, true), [changeOf(row)], () => false);
      const after = readFileSync(path, "utf8");
      if (status === "done") check({ before, after, note, others: notes.filter((each) => each !== note) });
      else expect([status, after]).toEqual(["refused", before]);
      made += Number(status === "done");
    }),
    options,
  );
  expect(made).toBeGreaterThan(options.numRuns * 0.8);
}

const facts = (notes) => notes.map(({ subject, text, markers }) => [subject, text, markers.map(({ date }) => date)]);

test("removing a note takes its own lines, and leaves every other byte and fact", () => {
  forAnyNote(
    ({ id, version }) => ({ type: "delete", id, version }),
    ({ before, after, note, others }) => {
      const [, mark, text] = /^(\uFEFF?)(.*)$/s.exec(before);
      const length = before.slice(note.start, note.end).split("\n").length;
      const rest = text.split(/(?<=\n)/).toSpliced(note.line - 1, length);
      const hasNested = /[^\s>]/.test(before.slice(note.end, note.itemEnd ?? note.end));
      expect(after).toBe(
        hasNested ? before.slice(0, note.start) + STUB + before.slice(note.end) : mark + rest.join(""),
      );
      expect(facts(parseNotes(FILE, after).notes)).toEqual(facts(others));
    },
  );
});

test("confirming a note writes its mark, and leaves every other byte", () => {
  const unmarked = (text) => text.replace(/[ \t]*\(confirmed [\d-]+\)/g, "");
  forAnyNote(
    (row) => ({
      ...row,
      type: "update",
      columns: ["confirmed_at"],
      values: { ...row, confirmed_at: "2030-02-03 04:05:06" },
    }),
    ({ before, after, note }) => {
      const end = after.length - (before.length - note.end);
      expect([after.slice(0, note.start), after.slice(end)]).toEqual([
        before.slice(0, note.start),
        before.slice(note.end),
      ]);
      expect(after.slice(note.start, end)).toContain("(confirmed 2030-02-03)");
      expect(unmarked(after)).toBe(unmarked(before));
    },
  );
});

test("adding a note only inserts, and leaves every other fact", () => {
  forAnyNote(
    ({ subject }) => ({
      type: "insert",
      id: "new",
      values: { subject, fact: "Added", created_at: null, confirmed_at: null },
    }),
    ({ before, after }) => {
      let same = 0;
      while (same < before.length && before[same] === after[same]) same++;
      expect(after.endsWith(before.slice(same))).toBe(true);
      const kept = parseNotes(FILE, after).notes.filter(({ text }) => text !== "Added");
      expect(facts(kept)).toEqual(facts(parseNotes(FILE, before).notes));
    },
  );
});
