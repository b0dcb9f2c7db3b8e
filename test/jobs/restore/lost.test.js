import { chmodSync, chownSync, cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { restore } from "../../../src/index.js";
import {
  adoptedSite,
  factsIn,
  freeze,
  idsIn,
  integrityOf,
  NEW_FACT,
  query,
  startWriter,
} from "../../support/recovery.js";
import { connectAgent, root, run, scratchFolder } from "../../support/site.js";

const PAGE = 4096;

async function backedUp(options) {
  const before = (agent) => {
    for (let n = 0; n < 100; n++) agent.insert();
  };
  const site = await adoptedSite({ before, ...options });
  chmodSync(site.path, 0o640);
  return { ...site, facts: factsIn(site.path), ...(await site.backUp()) };
}

test.each([
  ["deleted with its folder", (path) => rmSync(dirname(path), { recursive: true })],
  ["emptied", (path) => writeFileSync(path, "")],
  ["overwritten", (path) => writeFileSync(path, "text ".repeat(999))],
])("a store that was %s comes back with its mode, and the agent and the jobs carry on", async (_, lose) => {
  const site = await backedUp();
  site.agent.db.close();
  lose(site.path);
  expect(await site.memtend("restore", "--yes")).toExitWith(0);
  expect(factsIn(site.path)).toEqual(site.facts);
  expect(statSync(site.path).mode & 0o777).toBe(0o640);
  expect(query(site.path, "PRAGMA journal_mode")).toEqual([{ journal_mode: "wal" }]);
  connectAgent(site.path).insert({ id: "after", fact: "Written after the restore" });
  const night = await site.memtend("run");
  expect(night).toExitWith(0);
  const digest = readFileSync(/as (.*\.txt)/.exec(night.stderr)[1], "utf8");
  expect(digest).toMatch(/was restored from the backup.*Written after the restore/s);
});

test.runIf(process.getuid() === 0)("the owner is kept", async () => {
  const site = await backedUp();
  site.agent.db.close();
  chownSync(site.path, 4321, 4322);
  writeFileSync(site.path, "text ".repeat(999));
  await restore(site.loaded());
  expect(statSync(site.path)).toMatchObject({ uid: 4321, gid: 4322 });
});

test("an old WAL beside a deleted store is put aside, not replayed", async () => {
  const site = await backedUp();
  site.agent.exec("DELETE FROM memory");
  await run("cp", [`${site.path}-wal`, join(site.dir, "wal")]);
  site.agent.db.close();
  rmSync(site.path);
  cpSync(join(site.dir, "wal"), `${site.path}-wal`);
  await restore(site.loaded());
  expect([integrityOf(site.path), factsIn(site.path)]).toEqual(["ok", site.facts]);
});

test("whichever page is damaged, the restored store is sound", async () => {
  const site = await backedUp();
  site.agent.exec("CREATE TABLE scrap AS SELECT zeroblob(9000); DROP TABLE scrap");
  site.agent.insert({ id: "since" });
  const reset = freeze(site);
  const whole = readFileSync(site.path);
  let salvaged = 0;
  for (let page = 0; page < whole.length / PAGE; page++) {
    reset();
    writeFileSync(site.path, Buffer.from(whole).fill(0xa5, page * PAGE, (page + 1) * PAGE));
    const [{ saved }] = await restore(site.loaded());
    expect([page, integrityOf(site.path), factsIn(site.path)]).toEqual([page, "ok", site.facts]);
    expect(statSync(saved).size).toBeGreaterThan(0);
    salvaged += idsIn(site.path, "memtend_trash").length;
  }
  // A fact written since is lost only with the schema's pages, or its own.
  expect(salvaged).toBeGreaterThan(whole.length / PAGE / 2);
});

test("a list of free pages that has lost some is mended, and a fact written since is kept", async () => {
  const site = await backedUp();
  site.agent.exec("CREATE TABLE scrap AS SELECT zeroblob(90000); DROP TABLE scrap");
  site.agent.insert({ id: "since" });
  site.agent.db.close();
  const bytes = readFileSync(site.path);
  bytes.writeUInt32BE(bytes.readUInt32BE(36) + 5, 36);
  writeFileSync(site.path, bytes);
  await restore(site.loaded());
  expect([integrityOf(site.path), idsIn(site.path, "memtend_trash")]).toEqual(["ok", ["since"]]);
});

test("an index that has lost rows is mended", async () => {
  const site = await backedUp();
  site.agent.db.unsafeMode().exec(`PRAGMA writable_schema = ON;
    CREATE INDEX half ON memory (subject) WHERE rowid % 2;
    UPDATE sqlite_schema SET sql = 'CREATE INDEX half ON memory (subject)' WHERE name = 'half'`);
  site.agent.db.close();
  await restore(site.loaded());
  expect([integrityOf(site.path), factsIn(site.path)]).toEqual(["ok", site.facts]);
});

test("a damaged file that an agent has open is not replaced under it", async () => {
  const site = await backedUp();
  site.agent.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  await run("dd", ["if=/dev/zero", `of=${site.path}`, `bs=${PAGE}`, "seek=1", "count=1", "conv=notrunc"]);
  const result = await site.memtend("restore", "--yes");
  expect(result).toExitWith(1);
  expect(result.stderr).toContain(`process ${process.pid} still has it open`);
});

test("an agent that still writes to the deleted file is named", async () => {
  const site = await backedUp();
  site.agent.db.close();
  const writer = await startWriter(site.path, { write: NEW_FACT });
  for (const suffix of ["", "-wal", "-shm"]) rmSync(site.path + suffix);
  const result = await site.memtend("restore", "--yes");
  expect(result).toExitWith(3);
  expect(result.stderr).toContain("Restart it");
  await writer.stop();
  expect([integrityOf(site.path), factsIn(site.path)]).toEqual(["ok", site.facts]);
});

test("a new machine needs only the backup folder, and keeps forgotten and erased facts out", async () => {
  const site = await backedUp();
  const carried = scratchFolder();
  cpSync(site.folder, join(carried, site.name), { recursive: true });
  await site.memtend("forget", "m1", "--yes");
  await site.memtend("erase", "m2", "--yes");
  const newer = await site.backUp();
  cpSync(newer.folder, join(carried, newer.name), { recursive: true });
  site.agent.db.close();
  rmSync(site.dir, { recursive: true });

  const env = {
    HOME: scratchFolder(),
    MEMTEND_CONFIG: undefined,
    XDG_CONFIG_HOME: undefined,
    XDG_STATE_HOME: undefined,
  };
  const memtend = (...args) => run(process.execPath, [join(root, "dist/memtend.cjs"), ...args], { env });
  const kept = site.facts.filter(({ id }) => id !== "m1" && id !== "m2");
  expect(await memtend("verify", carried)).toExitWith(0);
  expect(await memtend("restore", join(carried, site.name), "--yes")).toExitWith(0);
  expect(factsIn(site.path)).toEqual(kept);

  const moved = join(env.HOME, "moved.db");
  expect(await memtend("restore", carried, "--db", moved, "--yes")).toExitWith(0);
  expect(factsIn(moved)).toEqual(kept);
  expect(readdirSync(carried)).toEqual([site.name, newer.name]);
});
