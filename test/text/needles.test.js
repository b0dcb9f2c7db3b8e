import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { searchFiles } from "../../src/jobs/erase/search.js";
import { needleTest } from "../../src/text/needles.js";
import { scratchFolder } from "../support/site.js";

test("a text is found wherever it lies, and only there", () => {
  const text = fc.string({ unit: "grapheme", minLength: 8, maxLength: 300 });
  const property = fc.property(text, fc.uint8Array(), fc.uint8Array(), (sought, before, after) => {
    for (const holds of [needleTest({ texts: [sought] }), needleTest({ phrase: sought, texts: [] })]) {
      expect(holds(Buffer.concat([before, Buffer.from(sought), after]))).toBe(true);
      expect(holds(Buffer.alloc(999, 0xff))).toBe(false);
    }
  });
  fc.assert(property, { seed: 1 });
});

test("a part of a long text is enough, as on one of its overflow pages", () => {
  const long = Array.from({ length: 3000 }, (_, n) => n).join(" ");
  expect(needleTest({ texts: [long] })(Buffer.from(long.slice(5001, 5450)))).toBe(true);
});

test("a text that lies across two reads of a file is found", async () => {
  const dir = scratchFolder();
  const files = [65_530, 130_866, undefined].map((at) => {
    const bytes = Buffer.alloc(200_000);
    if (at) bytes.write("QuokkaMarker", at);
    writeFileSync(join(dir, `${at}`), bytes);
    return join(dir, `${at}`);
  });
  expect(await searchFiles({ phrase: "quokkamarker", texts: [] }, files)).toEqual([
    { file: files[0] },
    { file: files[1] },
  ]);
});
