import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installSite } from "../support/install.js";
import { run } from "../support/site.js";

const forUser = (site) => ["install", "--user", "--db", site.path, "--no-mail"];

test("a dry run shows what the first prune will remove, and changes nothing", async () => {
  const site = installSite();
  const before = [site.files(), readFileSync(site.path)];
  const result = await site.memtend(...forUser(site), "--dry-run");
  expect(result).toExitWith(0);
  expect(result.stdout).toContain("trip (expired): In Lisbon this week");
  expect([site.files(), readFileSync(site.path)]).toEqual(before);
});

test("unattended, it needs --yes and a word about mail", async () => {
  const site = installSite();
  const [unasked, unmailed] = [await site.memtend(...forUser(site)), await site.memtend(...forUser(site).slice(0, -1))];
  expect(unasked).toExitWith(2);
  expect(unasked.stderr).toContain("--yes");
  expect(unmailed).toExitWith(2);
  expect(unmailed.stderr).toContain("--no-mail");
  expect(existsSync(join(site.dir, ".config"))).toBe(false);
});

test("a missing store is refused, never created", async () => {
  const site = installSite();
  const result = await site.memtend("install", "--user", "--db", "typo.db", "--no-mail", "--yes");
  expect(result).toExitWith(2);
  expect(result.stderr).toContain("does not exist");
  expect(existsSync(join(site.dir, "typo.db"))).toBe(false);
});

test("without systemd it names `memtend run`, which works; uninstall --detach leaves a plain store", async () => {
  const site = installSite();
  const installed = await site.memtend(...forUser(site), "--yes");
  expect(installed).toExitWith(3);
  expect(installed.stdout).toContain("systemd is not running");
  const cron = /^ {2}0 7 \* \* \* (.*)/m.exec(installed.stdout)[1];
  // The program brings its own Node.
  expect(await run("/bin/sh", ["-c", cron], { env: { ...site.env, PATH: "/usr/bin:/bin" } })).toExitWith(0);
  expect(site.agent.trash()).toEqual(["trip"]);

  site.agent.insert({ id: "planted", source: "web:example.org" });
  expect(await site.memtend("uninstall", "--user", "--detach", "--yes")).toExitWith(0);
  expect(site.agent.column("SELECT name FROM sqlite_schema WHERE sql LIKE '%memtend%'")).toEqual([]);
  expect([site.agent.ids(), site.agent.live()]).toEqual([["editor", "planted"], ["editor"]]);
  expect(existsSync(join(site.dir, ".local/share/memtend"))).toBe(false);
  expect(readdirSync(join(site.dir, ".local/state/memtend/backups")).length).toBeGreaterThan(1);
});

test("--root stages files for a store that is not there yet; again, it keeps the config and saves a hand-written unit", async () => {
  const site = installSite();
  const stage = ["install", "--root", "image", "--db", "/srv/agent 1/100%$x.db", "--owner", "agent"];
  expect(await site.memtend(...stage, "--mail-to", "me@example.org")).toExitWith(0);
  const units = join(site.dir, "image/etc/systemd/system");
  expect(readdirSync(join(units, "timers.target.wants"))).toHaveLength(4);
  expect(readFileSync(join(units, "memory-prune.service"), "utf8")).toContain('ReadWritePaths="-/srv/agent 1"');

  const typed = `${readFileSync(join(site.dir, "image/etc/memtend/memtend.ini"), "utf8")}; mine\r\nschedule = 06:30\r\n`;
  const config = site.write("image/etc/memtend/memtend.ini", typed);
  rmSync(join(units, "memory-prune.service"));
  site.write("image/etc/systemd/system/memory-prune.service", "[Service]\nExecStart=/bin/true\n");
  const again = await site.memtend(...stage);
  expect(again).toExitWith(0);
  expect(again.stdout).toContain("memory-prune.service.saved");
  expect(readFileSync(config, "utf8")).toBe(typed);
  expect(readFileSync(join(units, "memory-prune.service.saved"), "utf8")).toContain("/bin/true");
  expect(readFileSync(join(units, "memory-digest.timer"), "utf8")).toContain("OnCalendar=06:30\n");
});

test("a schedule that systemd would ignore is refused before anything is written", async () => {
  const site = installSite();
  site.configure("[prune]\nschedule = nightly");
  const result = await site.memtend("install", "--root", "image", "--config", site.config);
  expect(result).toExitWith(2);
  expect(result.stderr).toContain("nightly");
  expect(existsSync(join(site.dir, "image"))).toBe(false);
});
