import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { backup, backupHealth, describeBackups, restore } from "../../../src/index.js";
import { adoptedSite, factsIn, flipBit, idsIn, NEW_FACT, startWriter } from "../../support/recovery.js";
import { run } from "../../support/site.js";

const some = (count) => (agent) => {
  for (let n = 0; n < count; n++) agent.insert();
};
const filled = (options) => adoptedSite({ before: some(12), ...options });

test("a backup is one private folder, which sha256sum and any SQLite can check", async () => {
  const site = await filled();
  const result = await site.memtend("backup");
  expect(result).toExitWith(0);
  expect(result.stderr).toMatch(/^backed up agent \(12 facts\) to .*, verified, in /);
  const folder = result.stdout.trim();
  const files = ["agent.db", "forgotten.json", "manifest.json", "memtend.ini", "tombstones.json", "watch-keys.json"];
  expect(readdirSync(folder)).toEqual(files);
  expect(statSync(folder).mode & 0o777).toBe(0o700);
  for (const file of files) expect(statSync(join(folder, file)).mode & 0o777).toBe(0o600);

  const { stores } = JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));
  const { stdout } = await run("sha256sum", [join(folder, "agent.db")]);
  expect(stores.agent).toMatchObject({ rows: 12, files: [{ name: "agent.db", sha256: stdout.slice(0, 64) }] });
  expect(factsIn(join(folder, "agent.db"))).toEqual(factsIn(site.path));
  expect((await site.memtend("backups")).stdout).toMatch(/Z +[\d.]+ kB +agent: 12 facts +kept: newest/);
});

test("a store large enough to be hashed in a thread gets the right checksum", async () => {
  const site = await filled();
  site.agent.exec("CREATE TABLE vectors AS SELECT randomblob(17000000) AS vector");
  await site.backUp();
  expect(await site.faults()).toEqual([]);
});

test("a second backup on one day is a new backup", async () => {
  const site = await filled();
  const morning = await site.backUp();
  site.agent.insert();
  const evening = await site.backUp();
  expect([morning, evening].map(({ folder }) => idsIn(join(folder, "agent.db")).length)).toEqual([12, 13]);
});

test("a dry run writes nothing", async () => {
  const site = await filled();
  const before = readdirSync(site.backups);
  const result = await site.memtend("backup", "--dry-run");
  expect(result.stderr).toContain("would back up agent (12 facts)");
  expect(readdirSync(site.backups)).toEqual(before);
});

test.each([
  ["missing", (path) => rmSync(path), /does not exist/],
  ["empty", (path) => truncateSync(path), /table/],
  ["no database", (path) => writeFileSync(path, "text ".repeat(999)), /not a database/],
  ["cut short", (path) => truncateSync(path, 8192), /malformed/],
])("a store that is %s fails the job, and leaves no folder and the older backups", async (_, spoil, cause) => {
  const site = await filled({ ini: "[backup]\nkeep_recent = 0\nkeep_daily = 0" });
  await site.backUp();
  site.agent.db.close();
  spoil(site.path);
  const before = readdirSync(site.backups);
  const result = await site.start("backup");
  expect(result).toExitWith(1);
  expect(result.stderr).toMatch(cause);
  expect(readdirSync(site.backups)).toEqual(before);
  expect(await site.faults()).toEqual([]);
});

test("backups under a writing agent verify, and cost it no write", async () => {
  const site = await filled();
  const writer = await startWriter(site.path, { write: NEW_FACT });
  for (let n = 0; n < 10; n++) await site.backUp();
  const { written } = await writer.stop();
  expect(site.agent.ids()).toHaveLength(12 + written);
  expect(await site.faults()).toEqual([]);
});

test("an agent that sits on the write lock doesn't cost the backup", async () => {
  const site = await filled({ ini: "[prune]\nlock_timeout = 100ms" });
  site.agent.insert();
  site.agent.exec("BEGIN IMMEDIATE");
  site.agent.insert();
  expect((await site.backUp()).stores).toEqual({ agent: 13 });
});

test("a backup leaves the locks of a connection in the same process alone", async () => {
  const site = await filled();
  site.agent.insert();
  await site.backUp();
  await restore(site.loaded());
  // Were the locks gone, this process would take itself for the last one, and delete the WAL under the agent.
  await site.memtend("list");
  const id = site.agent.insert();
  expect((await site.memtend("list")).stdout).toContain(id);
});

test("any flipped bit is caught, and such a backup is neither listed nor restored", async () => {
  const site = await filled();
  const good = await site.backUp();
  const { name, folder } = await site.backUp();
  for (const file of readdirSync(folder).map((each) => join(folder, each))) {
    const positions = fc.noBias(fc.nat(statSync(file).size - 1));
    for (const position of fc.sample(positions, { seed: 1, numRuns: 12 })) {
      flipBit(file, position);
      expect(await site.faults(), `${file} at ${position}`).not.toEqual([]);
      flipBit(file, position);
    }
  }
  expect(await site.faults()).toEqual([]);

  flipBit(join(folder, "agent.db"), 9000);
  const verified = await site.memtend("verify", name);
  expect(verified).toExitWith(1);
  expect(verified.stdout).toContain("agent.db does not match its SHA-256");
  const listed = await site.memtend("backups");
  expect(listed).toExitWith(3);
  expect(listed.stdout).not.toContain(name);
  await expect(restore(site.loaded(), { backup: name })).rejects.toThrow("SHA-256");
  expect(await restore(site.loaded())).toMatchObject([{ backup: good.name }]);
});

test("the config's copy has no secret", async () => {
  const ini = `; old password: hunter2-comment
[digest]\nto = me@example.org\nsmtp = smtp://me@mail.example.org:587\nheartbeat = http://127.0.0.1:1/hunter2-ping
[backup]\nafter = true hunter2-argument\n[probe.version]\ncommand = echo hunter2-probe`;
  const site = await filled({ ini });
  const copy = readFileSync(join((await site.backUp()).folder, "memtend.ini"), "utf8");
  expect(copy).toContain("smtp = smtp://me@mail.example.org:587");
  expect(copy).not.toContain("hunter2");
});

describe("a sudden drop in rows", () => {
  const ini = "[backup]\nkeep_recent = 0\nkeep_daily = 1\nkeep_weekly = 0\nkeep_monthly = 0";

  test("is reported, and the last backup before it is kept until the drop is accepted", async () => {
    const site = await filled({ ini });
    const good = await site.backUp();
    site.agent.exec("DELETE FROM memory");
    const result = await site.start("backup");
    expect(result).toExitWith(3);
    expect(result.stderr).toContain(`fell from 12 facts to 0, so the backup ${good.name} is kept`);
    some(20)(site.agent);
    for (let n = 0; n < 3; n++) await site.backUp();
    expect(existsSync(good.folder)).toBe(true);
    expect((await site.memtend("digest", "--dry-run")).stdout).toContain("fell from 12 facts to 0");

    expect(await site.memtend("backup", "--accept-drop")).toExitWith(0);
    expect(existsSync(good.folder)).toBe(false);
  });

  test("is passed over by restore, which settles it", async () => {
    const site = await filled({ ini });
    const good = await site.backUp();
    site.agent.exec("DELETE FROM memory");
    await site.backUp();
    const [restored] = await restore(site.loaded());
    expect(restored).toMatchObject({ backup: good.name, notes: [expect.stringContaining("sudden drop")] });
    expect(site.agent.ids()).toHaveLength(12);
    expect((await backup(site.loaded())).exitCode).toBe(0);
  });

  test("is not what prune, forget or erase removed", async () => {
    const site = await filled();
    await site.backUp();
    site.agent.exec("UPDATE memory SET expires_at = '2020-01-01' WHERE rowid <= 5");
    await site.start("prune");
    expect((await backup(site.loaded())).exitCode).toBe(0);
    expect(await site.memtend("forget", "m6", "m7", "m8", "--yes")).toExitWith(0);
    expect((await backup(site.loaded())).exitCode).toBe(0);
    expect(await site.memtend("erase", "m9", "m10", "m11", "--yes")).toExitWith(0);
    expect((await backup(site.loaded())).exitCode).toBe(0);
  });
});

test("retention touches nothing that it didn't write", async () => {
  const site = await filled({ ini: "[backup]\nkeep_recent = 0\nkeep_daily = 0\nkeep_weekly = 0\nkeep_monthly = 0" });
  const annotated = await site.backUp();
  const theirs = [site.write("backups/memory-2020-01-01.db", ""), site.write("backups/2020-01-01/agent.db", "")];
  theirs.push(join(site.backups, "before-the-move"), join(annotated.folder, "notes.txt"));
  cpSync(annotated.folder, theirs[2], { recursive: true });
  writeFileSync(theirs[3], "");
  const plain = await site.backUp();
  const newest = await site.backUp();
  expect(newest.removed).toEqual([plain.name]);
  expect([...theirs, newest.folder].filter((path) => !existsSync(path))).toEqual([]);
});

test("a store that fails is marked missing, the rest are kept, and its last good copy is spared", async () => {
  const site = await filled();
  site.write("notes/MEMORY.md", "- Prefers tea\n");
  site.configure(
    "[store.notes]\nkind = notes\npath = notes\n[backup]\nkeep_recent = 0\nkeep_daily = 0\nkeep_weekly = 0\nkeep_monthly = 0",
  );
  const both = await site.backUp();
  expect(both.stores).toEqual({ agent: 12, notes: 1 });
  rmSync(join(site.dir, "notes"), { recursive: true });
  await backup(site.loaded());
  const { exitCode, report } = await backup(site.loaded());
  expect([exitCode, report.stores, report.missing]).toEqual([1, { agent: 12 }, ["notes"]]);
  expect(describeBackups(site.loaded(), "notes")).toMatchObject([{ name: both.name, kept: ["newest of notes"] }]);
  expect(backupHealth(site.loaded()).missing).toEqual(["notes"]);
  expect(await site.faults()).toEqual([]);
});

describe("`after`", () => {
  test("gets the folder and the variables of env_file, as typed", async () => {
    const site = await filled();
    site.write("offsite.env", '\ufeff# restic\r\n\r\nexport PASSWORD="a#b $c"\r\nPLACE = off site\r\n');
    site.write("copy.sh", 'cp -r "$1" "$PLACE" && printf %s "$PASSWORD" > password');
    site.configure("[backup]\nafter = sh copy.sh\nenv_file = offsite.env");
    expect((await site.backUp()).offsite).toBe(true);
    expect(readFileSync(join(site.dir, "password"), "utf8")).toBe("a#b $c");
    expect(await site.memtend("verify", "off site")).toExitWith(0);
  });

  test.each([
    ["after = sh -c 'echo no route >&2 && exit 4'", 1, 'ended with 4, saying "no route"'],
    ["after = sh -c 'sleep 60'\ntime_limit = 200ms", 1, "did not end within"],
    ["after = true\nenv_file = memtend.ini", 2, "line 2: this is not NAME=value"],
  ])("that fails is loud, and the backup stays: %s", async (keys, code, cause) => {
    const site = await filled();
    site.configure(`[backup]\n${keys}`);
    const { exitCode, lines, report } = await backup(site.loaded());
    expect([exitCode, report.offsite, existsSync(report.folder)]).toEqual([code, false, true]);
    expect(lines.join("\n")).toContain(cause);
    expect((await site.memtend("digest", "--dry-run")).stdout).toContain("no off-site copy of the last backup");
  });
});

describe("the rehearsal", () => {
  test("comes on the second night and then weekly, and the digest's footer says so", async () => {
    const site = await filled();
    const rehearsed = [];
    for (const days of [0, 1, 2, 7, 8]) {
      const result = await site.start("backup", [], { days });
      expect(result).toExitWith(0);
      if (/rehearsed a restore of .*: 12 live facts/.test(result.stderr)) rehearsed.push(days);
    }
    expect(rehearsed).toEqual([1, 8]);
    const { stdout } = await site.memtend("digest", "--dry-run", { days: 8 });
    expect(stdout.split("\n--\n")[1]).toMatch(/A restore was rehearsed .*, and worked/);
    expect(readdirSync(join(site.state, "restore"))).toEqual([]);
  });

  test("finds an older backup that has rotted", async () => {
    const site = await filled();
    const old = await site.backUp();
    flipBit(join(old.folder, "agent.db"), 9000);
    const { exitCode, lines } = await backup(site.loaded(), { rehearse: true });
    expect(exitCode).toBe(1);
    expect(lines.join("\n")).toContain(`the backup ${old.name} is damaged`);
  });

  test("covers a store of another kind", async () => {
    const site = await filled();
    site.write("notes/MEMORY.md", "- Prefers tea\n");
    site.configure("[store.notes]\nkind = notes\npath = notes");
    const { lines } = await backup(site.loaded(), { rehearse: true });
    expect(lines.at(-1)).toContain("13 live facts");
  });

  test("fails when the restored store can't be queried", async () => {
    const site = await filled();
    site.agent.exec(
      "DROP VIEW live_memory; CREATE VIEW live_memory AS SELECT *, json(fact) AS x FROM memory WHERE json(fact)",
    );
    const { exitCode, report } = await backup(site.loaded(), { rehearse: true });
    expect([exitCode, report.rehearsed]).toEqual([1, false]);
  });
});
