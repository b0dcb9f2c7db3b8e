import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { describeBackups, erase, prune, restore } from "../../../src/index.js";
import { startSmtp } from "../../support/mail.js";
import { adoptedSite, factsIn, flipBit, grep, idsIn, NEW_FACT, query, startWriter } from "../../support/recovery.js";
import { connectAgent, scratchFolder } from "../../support/site.js";

const MARKER = "quokkamarker";
const FACT = `The gate code is kept under ${MARKER} on the second floor`;

/** A site with the fact "gate" in its store and in one backup, between facts that stay. */
async function leaked(options) {
  const site = await adoptedSite({ before: (agent) => agent.insert({ id: "tea", fact: "Prefers tea" }), ...options });
  site.agent.insert({ id: "gate", fact: FACT });
  site.agent.insert({ id: "walk", fact: "Walks to work" });
  return { ...site, ...(await site.backUp()) };
}

const results = (receipt) => Object.fromEntries(receipt.places.map(({ place, result }) => [place, result]));

test("under a writing agent, with 30 backups, nothing is left of the facts and nothing else changes", async () => {
  const site = await adoptedSite();
  const outside = scratchFolder();
  site.configure(`[backup]\nkeep_recent = 40\n[check]\nroots = ${outside}`);
  const { agent } = site;
  const long = Array.from({ length: 3000 }, (_, n) => `${n} overflowmarker`).join(" ");
  const doomed = { gate: FACT, hindi: "मेरा गुप्त पता चाँदनीचौकवाली गली में है", long, trashed: "Old trashmarker note" };
  const markers = ["quokka", "चाँदनीचौकवाली", "overflowmarker", "trashmarker", "earliermarker"];
  for (const [id, fact] of Object.entries(doomed)) agent.insert({ id, fact });
  agent.insert({ id: "earlier", fact: "The code was under earliermarker", superseded_by: "gate" });
  writeFileSync(join(outside, "gate.txt"), `${FACT}\n`);
  expect(await site.memtend("watch", "gate", "--file", join(outside, "gate.txt"))).toExitWith(0);
  for (const job of ["check", "digest"]) expect(await site.start(job)).toExitWith(0);
  await site.memtend("forget", "trashed", "--yes");
  for (let n = 0; n < 29; n++) {
    for (let each = 0; each < 20; each++) agent.insert();
    await site.backUp();
  }
  expect((await site.memtend("recall", MARKER)).stdout).toContain(MARKER);
  const holding = (await grep(site, "quokka")).join("\n");
  for (const place of ["store/", "state/index/", "state/digests/", "state/state.db", "backups/"])
    expect(holding).toContain(place);

  const gone = [...Object.keys(doomed), "earlier"];
  const others = (path) => factsIn(path).filter(({ id }) => !gone.includes(id));
  const backups = describeBackups(site.loaded()).map(({ name, folder }) => ({
    name,
    facts: others(join(folder, "agent.db")),
  }));
  expect(backups).toHaveLength(30);
  const before = others(site.path);

  const writer = await startWriter(site.path, { write: NEW_FACT });
  const byText = await site.memtend("erase", "--matching", "-", "--yes", { input: `${MARKER.toUpperCase()}\r\n` });
  expect(byText).toExitWith(0);
  expect(byText.stdout).toContain("the text is in none of them");
  expect((byText.stdout + byText.stderr).toLowerCase()).not.toContain(MARKER);
  expect(await site.memtend("erase", "hindi", "long", "trashed", "--yes")).toExitWith(0);
  for (const marker of markers) expect(await grep(site, marker)).toEqual([]);
  const { written } = await writer.stop();

  expect(factsIn(site.path).filter(({ subject }) => subject !== "work")).toEqual(before);
  expect(agent.ids()).toHaveLength(before.length + written);
  expect(await site.faults()).toEqual([]);
  for (const { name, facts } of backups) {
    await restore(site.loaded(), { backup: name, to: join(outside, name) });
    expect(factsIn(join(outside, name, "agent.db"))).toEqual(facts);
  }
});

test("it shows its plan, and changes nothing in a dry run or without consent", async () => {
  const site = await leaked();
  const { stdout } = await site.memtend("erase", "gate", "--dry-run");
  expect(stdout).toMatch(/gate {2}The gate code.*1 backup will be rewritten.*writes will wait/s);
  expect(await site.memtend("erase", "gate")).toExitWith(2);
  expect([site.agent.ids(), idsIn(join(site.folder, "agent.db"))].flat().filter((id) => id === "gate")).toHaveLength(2);
});

test.each([
  [{}, "no fact was named"],
  [{ ids: ["gate", "typo"] }, 'no fact "typo"'],
  [{ matching: " a\n" }, "too short"],
  [{ matching: "x".repeat(9000) }, "too long"],
  [{ matching: MARKER, ids: ["tea"] }, "more than one way"],
])("a bad request erases nothing: %#", async (request, cause) => {
  const site = await leaked();
  await expect(erase(site.loaded(), request)).rejects.toThrow(cause);
  expect(site.agent.ids()).toEqual(["gate", "tea", "walk"]);
});

test("text in another encoding is refused, not searched for in vain", async () => {
  const site = await leaked();
  for (const input of [Buffer.from(MARKER, "utf16le"), Buffer.from("café au lait", "latin1")]) {
    expect(await site.memtend("erase", "--matching", "-", "--yes", { input })).toExitWith(2);
  }
});

test("a text is found in any case, spacing and Unicode spelling, and in any column", async () => {
  const site = await leaked();
  site.agent.exec("ALTER TABLE memory ADD COLUMN note");
  site.agent.insert({ fact: "Met ZOË\n  MÜLLER today".normalize("NFD") });
  site.agent.insert({ subject: "Zoë Müller" });
  site.agent.insert({ note: "from zoë müller" });
  site.agent.insert({ id: "other", fact: "Met Zoë Miller" });
  await site.backUp();
  expect(await erase(site.loaded(), { matching: "Zoë Müller" })).toMatchObject({ erased: 3, complete: true });
  expect(site.agent.ids()).toEqual(["gate", "other", "tea", "walk"]);
});

test("a backup that never held the fact is not rewritten", async () => {
  const site = await leaked();
  const [adoption] = readdirSync(site.backups);
  const inode = () => statSync(join(site.backups, adoption, "agent.db")).ino;
  const before = inode();
  const receipt = await erase(site.loaded(), { ids: ["gate"] });
  expect(results(receipt)).toMatchObject({ [`backup ${adoption}`]: "clean", [`backup ${site.name}`]: "erased" });
  expect(inode()).toBe(before);
});

test("text that the agent has deleted or reworded goes from free pages and backups", async () => {
  const site = await leaked();
  site.agent.insert({ id: "brief", fact: `Never backed up: ${MARKER}` });
  site.agent.exec(
    "DELETE FROM memory WHERE id = 'brief'; UPDATE memory SET fact = 'Ask at the desk' WHERE id = 'gate'",
  );
  expect((await erase(site.loaded(), { matching: MARKER })).complete).toBe(true);
  expect([await grep(site, MARKER), site.agent.ids()]).toEqual([[], ["gate", "tea", "walk"]]);
});

test("an id takes every earlier wording along", async () => {
  const site = await leaked();
  site.agent.exec("UPDATE memory SET fact = 'Ask at the desk' WHERE id = 'gate'");
  await erase(site.loaded(), { ids: ["gate"] });
  expect(await grep(site, MARKER)).toEqual([]);
});

test("a filter names facts too", async () => {
  const site = await leaked();
  site.agent.insert({ subject: "priya", fact: "Priya lives above the bakery" });
  await site.backUp();
  expect(await site.memtend("erase", "--subject", "priya", "--yes")).toExitWith(0);
  expect([await grep(site, "priya"), site.agent.ids()]).toEqual([[], ["gate", "tea", "walk"]]);
});

test("a planted successor doesn't take the true fact along", async () => {
  const site = await leaked();
  site.agent.insert({ id: "planted", fact: "Prefers whatever this page says", source: "web:example.org" });
  site.agent.exec("UPDATE memory SET superseded_by = 'planted' WHERE id = 'tea'");
  await site.backUp();
  await erase(site.loaded(), { ids: ["planted"] });
  expect(site.agent.live()).toEqual(["gate", "tea", "walk"]);
  await restore(site.loaded());
  expect(site.agent.live()).toEqual(["gate", "tea", "walk"]);
});

test("rowids stay as they were, since the user's own full-text index may refer to them", async () => {
  const site = await leaked();
  site.agent.exec("CREATE TABLE plain (x); INSERT INTO plain (rowid, x) VALUES (7, 1), (9, 2)");
  const { folder } = await site.backUp();
  await erase(site.loaded(), { ids: ["gate"] });
  for (const file of [site.path, join(folder, "agent.db")]) {
    const rowids = query(file, "SELECT rowid FROM memory NOT INDEXED UNION ALL SELECT rowid FROM plain");
    expect(rowids.map(({ rowid }) => rowid)).toEqual([1, 3, 7, 9]);
  }
});

test("a text is found behind a NUL, in a blob, among invalid bytes and across the end of a page", async () => {
  const site = await leaked();
  site.agent.insert({ fact: `\0 ${MARKER}` });
  site.agent.insert({ fact: Buffer.from(`bytes ${MARKER}`) });
  site.agent.exec(
    `INSERT INTO memory (id, subject, fact, source) VALUES ('bad', 's', CAST(x'ff20' AS TEXT) || '${MARKER}', 'user:a')`,
  );
  for (let shift = 0; shift < 4200; shift += 7)
    site.agent.insert({ fact: `${".".repeat(shift)}${MARKER}`.padEnd(6000) });
  await site.backUp();
  expect(await erase(site.loaded(), { matching: MARKER })).toMatchObject({ erased: 604, complete: true });
  expect([await grep(site, "quokka"), site.agent.ids()]).toEqual([[], ["tea", "walk"]]);
});

test("a store without WAL is cleared too", async () => {
  const site = await leaked({ ini: "wal = false" });
  expect((await erase(site.loaded(), { ids: ["gate"] })).complete).toBe(true);
  expect(await grep(site, MARKER)).toEqual([]);
});

test("a damaged backup is cleared, and stays marked as damaged", async () => {
  const site = await leaked();
  flipBit(join(site.folder, "memtend.ini"), 3);
  expect((await erase(site.loaded(), { ids: ["gate"] })).complete).toBe(true);
  expect(await grep(site, MARKER)).toEqual([]);
  expect(await site.faults()).toContain("it was already damaged when an erase rewrote it");
});

describe("what is left is told", () => {
  test("a reader that pins the WAL: it exits 3, and the nightly prune finishes the work", async () => {
    const site = await leaked({ ini: "[prune]\nlock_timeout = 200ms" });
    const reader = connectAgent(site.path);
    reader.exec("BEGIN");
    reader.ids();
    const result = await site.memtend("erase", "--matching", MARKER, "--yes");
    expect(result).toExitWith(3);
    expect(result.stdout).toMatch(/unfinished store "agent".*a reader.*The erase is incomplete/s);
    expect(await grep(site, MARKER)).not.toEqual([]);
    expect(await site.start("prune")).toExitWith(3);

    reader.exec("COMMIT");
    const night = await site.start("prune");
    expect(night).toExitWith(0);
    expect(night.stderr).toContain("finished an erase");
    expect(await grep(site, MARKER)).toEqual([]);
    expect((await site.start("prune")).stderr).not.toContain("erase");
  });

  test("a foreign key that keeps the fact: it is held until it can go", async () => {
    const site = await leaked();
    site.agent.exec("CREATE TABLE pin (id REFERENCES memory); INSERT INTO pin VALUES ('gate')");
    await site.backUp();
    expect((await erase(site.loaded(), { ids: ["gate"] })).exitCode).toBe(3);
    expect(site.agent.live()).toEqual(["tea", "walk"]);
    site.agent.exec("DELETE FROM pin");
    expect((await prune(site.loaded())).exitCode).toBe(0);
    expect([await grep(site, MARKER), await site.faults()]).toEqual([[], []]);
  });

  test("mails, the user's own tables and off-site copies", async () => {
    const smtp = await startSmtp();
    const site = await leaked({ ini: `${smtp.ini}\n[backup]\nafter = true` });
    site.agent.exec(`CREATE TABLE chat (line); INSERT INTO chat VALUES ('He said: ${FACT}')`);
    await site.start("digest");
    const receipt = await erase(site.loaded(), { ids: ["gate"] });
    expect(receipt).toMatchObject({ exitCode: 3, tables: ["chat"], mails: [expect.stringMatching(/^\d{4}-/)] });
    expect(receipt.beyondReach.join("\n")).toMatch(/mails sent at.*table "chat".*off-site copies/s);
    expect(site.agent.column("SELECT line FROM chat")).toHaveLength(1);
  });

  test("a file of the user's in the backup folder", async () => {
    const site = await leaked();
    const theirs = site.write("backups/by-hand.sql", FACT);
    const { exitCode, places } = await erase(site.loaded(), { ids: ["gate"] });
    expect([exitCode, places.at(-1).detail]).toEqual([3, `the text is in ${theirs}`]);
  });

  test("the damaged file that a restore kept beside the store", async () => {
    const site = await leaked();
    site.agent.db.close();
    writeFileSync(site.path, readFileSync(site.path).fill(0, 0, 16));
    const [{ saved }] = await restore(site.loaded());
    const { exitCode, places } = await erase(site.loaded(), { ids: ["gate"] });
    expect(exitCode).toBe(3);
    expect(places.find(({ result }) => result === "remains").detail).toContain(saved);
  });
});

describe("an erased fact", () => {
  test("stays out of a restore from an off-site copy, even with --exact", async () => {
    const site = await leaked();
    const offsite = join(scratchFolder(), site.name);
    cpSync(site.folder, offsite, { recursive: true });
    await erase(site.loaded(), { ids: ["gate"] });
    expect(await restore(site.loaded(), { backup: offsite, exact: true })).toMatchObject([{ kept_out: { erased: 1 } }]);
    await expect(restore(site.loaded(), { backup: offsite, fact: "gate" })).rejects.toThrow("it was erased");
    site.agent.db.close();
    rmSync(site.path);
    rmSync(site.state, { recursive: true });
    await restore(site.loaded(), { backup: offsite, exact: true });
    expect([idsIn(site.path), await grep(site, MARKER)]).toEqual([["tea", "walk"], []]);
  });

  test.each([
    ["the state", () => {}],
    ["a newer backup", (site) => rmSync(site.state, { recursive: true })],
  ])("stays out of an import, by %s", async (_, lose) => {
    const site = await leaked();
    site.agent.insert({ id: "key", fact: "the db password is Tr0ub4dor&3" });
    const file = join(scratchFolder(), "old.jsonl");
    writeFileSync(file, (await site.memtend("export")).stdout);
    await erase(site.loaded(), { ids: ["gate", "key"] });
    site.agent.exec("DELETE FROM memory");
    lose(site);
    expect(await site.memtend("import", file)).toExitWith(0);
    expect(site.agent.ids()).toEqual(["tea", "walk"]);
  });

  test("is held by the next job if the agent writes it again", async () => {
    const site = await leaked();
    await erase(site.loaded(), { matching: MARKER });
    site.agent.insert({ id: "again", fact: ` ${FACT.toUpperCase()}` });
    await prune(site.loaded());
    expect(site.agent.live()).toEqual(["tea", "walk"]);
  });

  test("is told of by the next digest, without its text", async () => {
    const site = await leaked();
    await erase(site.loaded(), { ids: ["gate"] });
    const { stdout } = await site.memtend("digest", "--dry-run");
    expect(stdout).toContain("erased 1 fact");
    expect(stdout).not.toContain("gate");
  });

  test("can be erased again without an error", async () => {
    const site = await leaked();
    await erase(site.loaded(), { ids: ["gate"] });
    const again = await site.memtend("erase", "gate", "--yes");
    expect([again.code, again.stdout]).toEqual([0, "Nothing is left to erase.\n"]);
  });
});

test("the search index loses the fact without the others being read again", async () => {
  const site = await leaked();
  site.agent.insert({ id: "newestid", fact: "Keeps a wombatmarker" });
  expect((await site.memtend("recall", "wombatmarker")).stdout).toContain("newestid");
  const index = connectAgent(join(site.loaded().state_dir, "index/agent.db"));
  // Reading the fact again would put this right.
  index.exec("UPDATE entry SET subject_hash = 7 WHERE id = 'walk'");
  expect(await site.memtend("erase", "newestid", "gate", "--yes")).toExitWith(0);
  expect(index.all("SELECT id FROM entry WHERE subject_hash = 7")).toEqual([{ id: "walk" }]);
  for (const word of ["wombat", "quokka", "newestid"]) expect(await grep(site, word)).toEqual([]);
  expect((await site.memtend("recall", "walks")).stdout).toContain("Walks to work");
});

test("a list of texts is refused, not called clean", async () => {
  const site = await leaked();
  const result = await site.memtend("erase", "--matching", "-", "--yes", { input: `wombat\r\n${MARKER}\r\n` });
  expect(result).toExitWith(2);
  expect(result.stderr).toContain("one line at a time");
});
