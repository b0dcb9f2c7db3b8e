import fc from "fast-check";
import { expect, test } from "vitest";
import { DAY, parseDuration } from "../../src/base/time.js";
import { iniLine, parseIni } from "../../src/config/ini-text.js";
import { loadConfig, parseConfig } from "../../src/config/load.js";
import { createSite } from "../support/site.js";

const read = (text, file = "/etc/memtend/memtend.ini") => parseConfig(text, { file, origin: "/etc" });
const store = "[store.agent]\npath = /srv/agent/memory.db\n";

function refusal(text) {
  try {
    read(text);
  } catch (error) {
    expect(error.exitCode).toBe(2);
    return `${error.message} ${error.next}`;
  }
}

test("only a store is required", () => {
  expect(read(store)).toMatchObject({
    state_dir: "/var/lib/memtend",
    backup: { dir: "/srv/backup/memtend", keep_daily: 7 },
    prune: { history: 180 * DAY, trash: 14 * DAY, lock_timeout: 5000 },
    stores: [{ name: "agent", kind: "sqlite" }],
  });
  expect(read(store, "/etc/memtend-work/memtend.ini").backup.dir).toBe("/srv/backup/memtend-work");
});

test("a BOM, CRLF, letter case, indents and blank lines change nothing", () => {
  const site = createSite();
  const clean = loadConfig({ config: site.write("a.ini", "[store.agent]\npath = a#1;b.db\n[prune]\ntrash = 3d\n") });
  const typed = "\ufeff[ Store.agent ] ; mine\r\n\r\n  PATH=a#1;b.db  \r\n# note\r\n[PRUNE]\r\n\tTrash = 3 Days";
  expect(loadConfig({ config: site.write("a.ini", typed) })).toEqual(clean);
  expect(clean.stores[0].path).toBe(`${site.dir}/a#1;b.db`);
});

test("any value that is written is read back as typed", () => {
  const value = fc.oneof(
    fc.constantFrom("true", "null", "007", "a ; b", "# x", '"q"', "a\\b"),
    fc.string({ minLength: 1 }),
  );
  const property = fc.property(fc.constantFrom("path", "command"), value, (key, typed) => {
    fc.pre(!(typed.includes('"') && typed.includes("'")));
    expect(parseIni(`[s]\n${iniLine(key, typed)}`, "f")).toEqual({ s: { [key]: typed } });
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each([
  ["[prune]\nhistroy = 1d", /`histroy` under \[prune\] is unknown.*Did you mean `history`/],
  ["[prnue]\nhistory = 1d", /\[prnue\] is unknown.*Did you mean `prune`/],
  ["pth = x", /`pth` under \[store.agent\] is unknown.*`path`/],
  ["[prune]\nhistory = 180", /`history` under \[prune\] must be a length of time/],
  ["[backup]\ndir = /backups ; nightly", /line 4: the ; or # in `dir`/],
  ["path = /other.db", /`path` is set twice/],
  ["[prune]\nhistory: 1d", /line 4: this is neither/],
  ["[store]\npath = x", /`path` under \[store\]/],
])("%j is refused, naming the key", (text, message) => {
  expect(refusal(store + text)).toMatch(message);
});

test("a length of time is read whole or not at all", () => {
  expect(["7d", "1h 30m", "2 weeks", "0"].map(parseDuration)).toEqual([7 * DAY, 5_400_000, 14 * DAY, 0]);
  for (const text of ["7", "-1d", "d", "3 fortnights", "6M", "1d soon", "9999y"])
    expect(parseDuration(text)).toBeUndefined();
});
