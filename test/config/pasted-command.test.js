import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { aimed, pastedCommand } from "../../src/config/pasted-command.js";

const one = [{ name: "agent", path: "/srv/my agent/memory.db" }];

test.each([
  ["/etc/memtend/memtend.ini", one, "sudo memtend approve m1"],
  ["/etc/memtend-b/memtend.ini", one, "sudo memtend --config /etc/memtend-b/memtend.ini approve m1"],
  ["/srv/m.ini", [...one, { name: "notes" }], "memtend --config /srv/m.ini --store agent approve m1"],
  [undefined, one, "memtend --db '/srv/my agent/memory.db' approve m1"],
])("the command for %s reaches that installation", (file, stores, line) => {
  expect(pastedCommand({ file, stores }, "agent", ["approve"], ["m1"])).toBe(line);
});

test("a shell hands over any id as it is stored", () => {
  const piece = fc.constantFrom(
    "-",
    "'",
    '"',
    "$(id)",
    "`id`",
    "\\",
    "%s",
    "\n",
    "\x1b",
    "*",
    "~",
    "a.com",
    "://",
    " ",
  );
  const id = fc
    .array(fc.oneof(piece, fc.string({ unit: "binary" })))
    .map((parts) => `${parts.join("").replaceAll("\0", "")}.`);
  fc.assert(
    fc.property(id, (each) => {
      const line = pastedCommand({ file: "/m.ini", stores: one }, "agent", ["approve"], [each]);
      expect(line).not.toMatch(/[\p{Cc}\p{Cf}]|:\/\//u);
      const script = `memtend() { for last; do :; done; printf %s "$last"; }; ${line}`;
      expect(execFileSync("sh", ["-c", script], { encoding: "utf8" })).toBe(each);
    }),
    { seed: 1 },
  );
});

test.each([
  [
    "Bring it back with memtend restore, or create it: memtend init",
    "Bring it back with @ restore, or create it: @ init",
  ],
  ["To create one: memtend init --db PATH", undefined],
  ["Run: memtend backup\nSee: memtend backups", "Run: @ backup\nSee: @ backups"],
  ["Until then memtend only reads. See: memtend --help", undefined],
  ["See it: memtend --db x history 'an id: memtend init'", undefined],
])("advice reaches the store that --db named: %s", (message, expected = message) => {
  const config = { origin: "--db", stores: one };
  const once = aimed(config, message);
  expect(once).toBe(expected.replaceAll("@", "memtend --db '/srv/my agent/memory.db'"));
  expect(aimed(config, once)).toBe(once);
  expect(aimed({ file: "/etc/memtend/memtend.ini", origin: "--config", stores: one }, message)).toBe(message);
});
