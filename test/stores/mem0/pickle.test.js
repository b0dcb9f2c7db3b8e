import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { unpickle } from "../../../src/stores/mem0/pickle.js";
import { scratchFolder } from "../../support/site.js";

/** Has Python pickle each value of an expression, in which `given` is the input. */
function pickled(expression, protocol, given = null) {
  const program = `import json, os, pickle, sys\nfrom datetime import *\nfrom decimal import Decimal
given = json.load(sys.stdin.buffer)\nfor value in ${expression}: print(pickle.dumps(value, ${protocol}).hex())`;
  const output = execFileSync("python3", ["-c", program], {
    input: JSON.stringify(given),
    encoding: "utf8",
    maxBuffer: 1e8,
  });
  return output
    .trim()
    .split("\n")
    .map((hex) => Buffer.from(hex, "hex"));
}
const read = (bytes) => JSON.parse(JSON.stringify(unpickle(bytes)));

test.each([3, 4, 5])("any JSON value comes back as Python pickled it with protocol %i", (protocol) => {
  const unsafeInteger = (_, value) => (Number.isInteger(value) && !Number.isSafeInteger(value) ? 0 : value);
  const samples = fc.sample(fc.jsonValue({ stringUnit: "binary" }), { seed: protocol, numRuns: 500 });
  const long = [Array.from({ length: 20_000 }, (_, at) => at + 0.5), "x".repeat(120_000), [1.5, "a", 2.5]];
  const values = JSON.parse(JSON.stringify([...samples, ...long, "\ufefftea", -5_000_000_000, -1], unsafeInteger));
  values.push(JSON.parse('{"__proto__": {"polluted": true}}'));
  expect(pickled("given", protocol, values).map(read)).toEqual(values);
});

test("dates, decimals and huge integers become their text", () => {
  const zone = "timezone(timedelta(hours=-8))";
  const values = `[date(2030, 1, 2), datetime(2030, 1, 2, 3, 4, 5, 6, ${zone}), Decimal("1.10"), 2**70, -2**53 - 1]`;
  expect(pickled(values, 4).map(read)).toEqual([
    "2030-01-02",
    "2030-01-02T03:04:05.000006-08:00",
    "1.10",
    "1180591620717411303424",
    "-9007199254740993",
  ]);
});

test("a pickle that calls a function calls nothing", () => {
  const folder = join(scratchFolder(), "made");
  const [bytes] = pickled('[type("Call", (), {"__reduce__": lambda self: (os.mkdir, (given,))})()]', 4, folder);
  expect(unpickle(bytes)).toMatchObject({ name: "posix.mkdir", args: [folder] });
  expect(existsSync(folder)).toBe(false);
});

test("a pickle that is cut short is an error, wherever the cut", () => {
  const [bytes] = pickled("[given]", 4, { vector: [0.5, 1.5], data: "tea", n: 70_000 });
  for (let length = 0; length < bytes.length; length++) expect(() => unpickle(bytes.subarray(0, length))).toThrow();
});
