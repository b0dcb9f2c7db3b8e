import fc from "fast-check";
import { expect, test } from "vitest";
import { firstDifference, lineLike, lineShowing } from "../../src/checks/excerpts.js";
import { folded, shows } from "../../src/checks/expectation.js";
import { parseJsonPath, textAt } from "../../src/checks/json-path.js";

const found = (expected, text) => shows(folded(text), expected);

test.each([
  ["15", "15.4"],
  ["15", "PostgreSQL 15.4 (Debian)"],
  ["15", "v15.4"],
  ["15", "postgres:15-alpine"],
  ["15", "[14,15]"],
  ["15", "115 9.15 15"],
  ["15.4", "15.4.1"],
  ["3.11", "python3.11"],
  ["pnpm", "PNPM@9.1.0"],
  ["c++", "uses c++20"],
  ["port 80", "port\n  80"],
  ["café", "cafe\u0301"],
  ["東京", "東京に住んでいる"],
  ["pnpm", "今はpnpmを使う"],
])("%j is found in %j", (expected, text) => expect(found(expected, text)).toBe(true));

test.each([
  ["15", "115"],
  ["15", "9.15"],
  ["15", "150"],
  ["15", "sha 3fa15"],
  ["15.4", "15.40"],
  ["15.4", "15x4"],
  ["npm", "pnpm@9"],
  ["npm", ".npmrc"],
  ["पस", "पसंद"],
  ["15", ""],
])("%j is not found in %j", (expected, text) => expect(found(expected, text)).toBe(false));

test("a number is found in a version exactly when it is the major version", () => {
  const part = fc.nat(120);
  const property = fc.property(part, fc.array(part, { minLength: 1 }), (major, version) => {
    expect(found(`${major}`, `server v${version.join(".")}`)).toBe(version[0] === major);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("any text is found where it stands alone, and its line can be shown", () => {
  const text = fc.string({ unit: "grapheme", minLength: 1 }).filter((each) => each.trim() !== "");
  const property = fc.property(text, (expected) => {
    expect(found(expected, `before ${expected}\nafter`)).toBe(true);
    expect(lineShowing(`before ${expected}\nafter`, expected)).toContain("before");
  });
  fc.assert(property, { seed: 1 });
});

test("a JSON path reaches any key, and only the document's own", () => {
  const document = { a: [{ "b.c": "deep" }], "@scope/x": 15, n: null };
  const at = (path) => textAt(document, parseJsonPath(path));
  expect(['$.a[0]["b.c"]', '.a.0."b.c"', "@scope/x", "n"].map(at)).toEqual(["deep", "deep", "15", "null"]);
  expect(["missing.key", "constructor", "a[1]"].map(at)).toEqual(["", "", ""]);
  for (const path of ["a..b", "a[", "a[*]", "a.*"]) expect(parseJsonPath(path)).toBeUndefined();
});

test("excerpts show the line that matters, however long the file", () => {
  const file = (manager) => `{\n${'  "filler": "pnpmish",\n'.repeat(50)}  "packageManager": "${manager}"\n}`;
  const before = lineShowing(file("npm@10"), "npm");
  expect(before).toBe('"packageManager": "npm@10"');
  expect(lineLike(file("pnpm@9"), before)).toBe('"packageManager": "pnpm@9"');
  expect(firstDifference(file("npm@10"), file("pnpm@9"))).toEqual([before, '"packageManager": "pnpm@9"']);
  expect(firstDifference("a\nb", "a\nb\nc")).toEqual(["", "c"]);
});
