import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/load.js";
import { renderUnits } from "../../src/systemd/units.js";
import { unitComplaints } from "../../src/systemd/verify.js";

const unitsFor = (text) =>
  renderUnits({ scope: "system" }, parseConfig(text, { file: "/etc/memtend/memtend.ini", origin: "/etc" }), "root");
const store = (path = "/srv/agent/memory.db") => `[store.agent]\npath = ${path}\n`;

test("systemd has no complaint about the units, and one about a misspelt directive is caught", async () => {
  const units = await unitsFor(`${store("/srv/a b/100%$x/memory.db")}[digest]\nto = me@example.org`);
  expect(unitComplaints(units)).toEqual([]);
  units.set("memory-prune.service", units.get("memory-prune.service").replace("ProtectHome", "ProtectHom"));
  expect(unitComplaints(units).join()).toContain("ProtectHom");
});

test.each([
  [store(), "prune", ["PrivateNetwork=yes", "ProtectHome=yes", "PrivateTmp=yes", "ProtectSystem=strict"]],
  [store("/tmp/agent/memory.db"), "prune", ["PrivateTmp=no"]],
  [store("/home/bob/memory.db"), "prune", ["ProtectHome=read-only", 'ReadWritePaths="-/home/bob"']],
  [
    `${store()}[digest]\nto = me@example.org\nsmtp = smtp://me@example.org\nsmtp_password_file = secret`,
    "digest",
    ["LoadCredential=smtp_password:/etc/memtend/secret", "After=network-online.target"],
  ],
  [`${store()}[backup]\nafter = restic backup`, "backup", ["CacheDirectory=memtend", "Wants=network-online.target"]],
  [`${store()}[backup]\nafter = restic backup`, "prune", ["PrivateNetwork=yes", "ProtectSystem=strict"]],
  [
    "[store.db]\nkind = postgres\nurl = postgres://me@db.example.org/agent\npassword_file = secret",
    "prune",
    ["LoadCredential=db.password:/etc/memtend/secret", "Wants=network-online.target"],
  ],
])("the sandbox follows the config: %j, %s", async (text, job, directives) => {
  const unit = (await unitsFor(text)).get(`memory-${job}.service`);
  expect(unit.split("\n")).toEqual(expect.arrayContaining(directives));
});
