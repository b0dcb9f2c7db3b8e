import fc from "fast-check";
import { expect, test } from "vitest";
import { openDatabase } from "../../src/base/database.js";
import { expandRules } from "../../src/stores/sqlite/rules.js";

const query = openDatabase(":memory:").prepare(
  expandRules(
    "SELECT strftime('%Y-%m-%d %H:%M:%f', {expiry v}) AS at, {unreadable v} AS unreadable FROM (SELECT ? AS v)",
    [],
  ),
);

test.each([
  ["1893456000", "2030-01-01 00:00:00.000"],
  [1893456000n, "2030-01-01 00:00:00.000"],
  [1893456000.5, "2030-01-01 00:00:00.500"],
  ["1893456000000", "2030-01-01 00:00:00.000"],
  ["946684800", "2000-01-01 00:00:00.000"],
  ["2030-01-01T09:00:00Z", "2030-01-01 09:00:00.000"],
  ["2030-01-01t09:00:00z", "2030-01-01 09:00:00.000"],
  ["2030-01-01T09:00:00.123-08:00", "2030-01-01 17:00:00.123"],
  ["2030-01-01T09:00:00+05:30", "2030-01-01 03:30:00.000"],
  ["2030-01-01T09:00:00+0530", "2030-01-01 03:30:00.000"],
  ["2030-01-01 09:00:00+02", "2030-01-01 07:00:00.000"],
  ["2030-01-31 09:00:00 UTC", "2030-01-31 09:00:00.000"],
  ["2030-01-01", "2030-01-02 00:00:00.000"],
  [" 2030/01/01\n", "2030-01-02 00:00:00.000"],
])("an expiry of %o is the instant %s", (typed, at) => {
  expect(query.get(typed)).toEqual({ at, unreadable: 0 });
});

test.each([null, "", " ", "0", 0n, 0, "never", "Never"])("%o means no expiry", (typed) => {
  expect(query.get(typed)).toEqual({ at: null, unreadable: 0 });
});

test.each([
  ...["14d", "next week", "01/02/2030", "7", "-1", "now", "09:00", "20300101", "203001010900", "2459000.5"],
  ...[
    "2020-02-31",
    "2020-02-31 00:00:00",
    "2020-13-01",
    "0001-01-01T00:00:00Z",
    "1970-01-01 00:00:00",
    "2020-01-01 9am",
  ],
])("%o is unreadable, and never a date", (typed) => {
  expect(query.get(typed)).toEqual({ at: null, unreadable: 1 });
});

test("every spelling of an instant reads as that instant", () => {
  const offset = fc.integer({ min: -48, max: 56 }).map((quarters) => quarters * 15);
  const property = fc.property(fc.integer({ min: 4e8, max: 2 ** 31 - 1 }), offset, (seconds, minutes) => {
    const iso = (time) => new Date(time * 1000).toISOString();
    const zone = `${minutes < 0 ? "-" : "+"}${iso(Math.abs(minutes) * 60).slice(11, 16)}`;
    const spellings = [`${seconds}`, `${seconds}000`, iso(seconds), iso(seconds + minutes * 60).slice(0, 19) + zone];
    for (const typed of spellings) expect(query.get(typed).at).toBe(iso(seconds).slice(0, 23).replace("T", " "));
  });
  fc.assert(property, { seed: 1 });
});
