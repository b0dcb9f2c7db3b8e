import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { backup, loadConfig } from "../../../src/index.js";
import { findLayout } from "../../../src/stores/mem0/layout.js";
import { createAgentSite, filesWith, flavours, runAgent } from "../../support/mem0.js";
import { disagreements, writeUntil } from "../../support/mem0-snapshots.js";
import { root, run } from "../../support/site.js";

describe.each(flavours)("with mem0 for %s", (flavour) => {
  test("its own search finds no pruned or erased fact, and finds one that was undone under a new id", async () => {
    const site = await createAgentSite(flavour);
    const { agent, memtend } = site;
    const trip = await agent.add("In Lisbon this week", { expiration_date: "2020-01-31", metadata: { app: "chat" } });
    const code = await agent.add("The door code is in Quokkaville");
    await agent.add("Drinks tea");
    await agent.pause();

    expect(await memtend("prune")).toExitWith(0);
    expect(readdirSync(site.backups).filter((name) => name.endsWith("change"))).toHaveLength(1);
    expect(await memtend("erase", code, "--yes")).toExitWith(0);
    expect(await agent.search("In Lisbon this week door code Drinks tea")).toEqual(["Drinks tea"]);
    expect(filesWith("quokka", site.dir)).toEqual([]);
    await agent.pause();

    expect(await memtend("undo", trip, "--never")).toExitWith(0);
    const back = (await memtend("list", "--json")).json().find(({ fact }) => fact === "In Lisbon this week");
    expect((await site.rows()).get(back.id).extra).toMatchObject({
      user_id: "alice",
      metadata: expect.stringContaining('"app":"chat"'),
    });
    expect(back.id).not.toBe(trip);
    expect((await agent.get(back.id)).memory).toBe("In Lisbon this week");
    expect((await agent.search("In Lisbon this week"))[0]).toBe("In Lisbon this week");
  });

  test("erase --user-id takes all that is known of one user, and nothing of another", async () => {
    const site = await createAgentSite(flavour);
    const { agent } = site;
    await agent.add("Drinks tea");
    await agent.link(await agent.add("Likes the Pangolin", { user_id: "bob" }), "Likes the Pangolin", "bob");
    await agent.say("I live on numbat street", "bob");
    await agent.pause();
    await site.memtend("backup");
    expect(await site.memtend("erase", "--user-id", "bob", "--yes")).toExitWith(0);
    for (const word of ["pangolin", "numbat"]) expect(filesWith(word, site.dir)).toEqual([]);
    expect([await agent.search("Likes the Pangolin", "bob"), await agent.search("tea")]).toEqual([[], ["Drinks tea"]]);
  });

  test("50 backups under a writing agent all agree with themselves, and none of its writes fails", async () => {
    const site = await createAgentSite(flavour);
    await site.agent.add("First");
    const counts = new Set();
    await writeUntil(site.agent, async () => {
      for (let round = 0; round < 50; round++) {
        expect((await backup(loadConfig({ config: site.config }))).exitCode).toBe(0);
        const path = join(
          site.backups,
          readdirSync(site.backups).findLast((name) => /^\d/.test(name)),
          "agent",
        );
        const { vectors, history } = findLayout({ name: "agent", path });
        const { ids, events } = disagreements(vectors, history);
        expect(ids).toEqual([]);
        counts.add(events);
      }
    });
    expect(counts.size).toBeGreaterThan(40);
  });
});

test("while a Python agent runs, a change and an erase wait for apply, and restore is refused", async () => {
  const site = await createAgentSite("python");
  const { agent, memtend } = site;
  const [stale, code] = [await agent.add("Lives in Lisbon"), await agent.add("The door code is in Quokkaville")];
  await agent.say("I keep it at numbat street", "alice");
  await agent.add("Drinks tea");
  expect(await memtend("backup")).toExitWith(0);

  expect((await memtend("forget", stale, "--yes")).stderr).toContain("1 change not made in the store yet");
  const erased = await memtend("erase", code, "--yes");
  expect(erased.code).not.toBe(0);
  expect(erased.stdout).toContain("holds the lock");
  expect((await memtend("list", "--json")).json().map(({ fact }) => fact)).toEqual(["Drinks tea"]);
  for (const command of [["status"], ["digest", "--dry-run"], ["apply"]]) {
    expect((await memtend(...command)).stdout).toContain("holds the lock");
  }
  expect(await memtend("restore", "--yes")).toExitWith(75);
  expect(await agent.all()).toHaveLength(3);

  await agent.stop();
  expect(await memtend("apply")).toExitWith(0);
  expect(await agent.search("Lives in Lisbon Drinks tea")).toEqual(["Drinks tea"]);
  for (const word of ["quokka", "numbat"]) expect(filesWith(word, site.dir)).toEqual([]);
  expect((await memtend("status")).stdout).not.toContain("holds the lock");
});

test("a store that is lost stops no other, and its last good backup outlives retention", async () => {
  const site = await createAgentSite("npm");
  await site.agent.add("Drinks tea");
  await site.agent.stop();
  writeFileSync(join(site.dir, "CLAUDE.md"), "- Stays\n- Goes (expires 2020-01-01)\n");
  const keep = "dir = backups\nkeep_daily = 1\nkeep_weekly = 0\nkeep_monthly = 0";
  const notes = "[store.notes]\nkind = notes\npath = CLAUDE.md\nwrite = true\n";
  writeFileSync(site.config, readFileSync(site.config, "utf8").replace("dir = backups", keep) + notes);
  expect(await site.memtend("backup")).toExitWith(0);
  rmSync(site.store, { recursive: true });

  const later = (days, ...args) =>
    run("faketime", ["-f", `+${days}d`, process.execPath, join(root, "dist/memtend.cjs"), ...args], {
      env: { MEMTEND_CONFIG: site.config },
    });
  for (const days of [1, 2, 3]) expect(await later(days, "backup")).toExitWith(1);
  const newest = readdirSync(site.backups).findLast((name) => /^\d/.test(name));
  const { stores, missing } = JSON.parse(readFileSync(join(site.backups, newest, "manifest.json"), "utf8"));
  expect([Object.keys(stores), Object.keys(missing)]).toEqual([["notes"], ["agent"]]);
  expect(await later(3, "prune")).toExitWith(1);
  expect(readFileSync(join(site.dir, "CLAUDE.md"), "utf8")).toBe("- Stays\n");
  expect((await later(3, "digest", "--dry-run")).stdout).toContain('cannot open store "agent"');

  expect(await later(3, "restore", "--store", "agent", "--yes")).toExitWith(0);
  expect(await site.agent.search("tea")).toEqual(["Drinks tea"]);
});

test("a row that can't be read is named, and does not pass for deleted", async () => {
  const site = await createAgentSite("npm");
  const id = await site.agent.add("Drinks tea");
  await site.agent.add("Lives in Porto");
  await site.memtend("init");
  new Database(join(site.store, "vector_store.db")).exec(`UPDATE vectors SET payload = '{' WHERE id = '${id}'`).close();
  const listed = await site.memtend("list", "--json");
  expect(listed.stderr).toContain(`can't be read, such as ${id}`);
  expect(listed.json()).toHaveLength(2);
});

test("a write that the agent was killed in is explained, and left for the agent to undo", async () => {
  const site = await createAgentSite("npm");
  await site.agent.add("Drinks tea");
  await site.agent.stop();
  const die = `new (require("better-sqlite3"))(process.argv[1]).exec(
    "PRAGMA cache_size = 1; BEGIN; UPDATE vectors SET vector = zeroblob(1e6)"); process.kill(process.pid, "SIGKILL")`;
  await run(process.execPath, ["-e", die, join(site.store, "vector_store.db")], { cwd: root });
  expect((await site.memtend("list")).stderr).toContain("killed in the middle of a write");
  await site.agent.search("tea");
  expect((await site.memtend("list")).stdout).toContain("Drinks tea");
});

test("of two rows that different Pythons wrote for one memory, the later counts at every reading", async () => {
  const site = await createAgentSite("python");
  const id = await site.agent.add("Lives in Lisbon");
  const db = new Database(findLayout({ name: "agent", path: site.store }).vectors);
  const key = Buffer.from(db.prepare("SELECT id FROM points").pluck().get(), "base64");
  key[1] = key[1] === 4 ? 5 : 4;
  db.prepare("UPDATE points SET id = ?").run(key.toString("base64"));
  await site.agent.update(id, "Lives in Porto");
  for (const other of ["Drinks tea", "Plays chess"]) {
    await site.agent.add(other, { metadata: { weights: [0.5, 1.5] } });
    expect((await site.memtend("list")).stdout).toMatch(/^(?!.*Lisbon).*Porto/s);
  }
  expect(db.prepare("SELECT count(*) FROM points").pluck().get()).toBe(4);
  db.close();
  expect([...(await site.rows()).values()].at(-1).extra.metadata).toContain('"weights":[0.5,1.5]');
});

test.each(flavours)("two stores of %s that share a history are restored and erased apart", async (flavour) => {
  const site = await createAgentSite(flavour);
  const { agent, memtend } = site;
  await agent.add("Drinks tea");
  const { history } = findLayout({ name: "agent", path: site.store });
  const theirs = readFileSync(join(site.dir, "mem0.json"), "utf8")
    .replace("store/vector_store.db", "other/vector_store.db")
    .replace("store/qdrant", "other/qdrant");
  mkdirSync(join(site.dir, "other"));
  const other = runAgent(flavour, JSON.parse(theirs), site.dir);
  const pause = () => Promise.all([agent.pause(), other.pause()]);
  const code = await agent.add("The door code is in Quokkaville");
  const bike = await other.add("Rides a bike", { user_id: "bob" });
  await pause();
  appendFileSync(site.config, `[store.other]\nkind = mem0\npath = other\nhistory = ${history}\n`);
  expect(await memtend("backup")).toExitWith(0);

  await agent.update(code, "The door has no code");
  await other.update(bike, "Rides a tram");
  const late = await other.add("Has a cat", { user_id: "bob" });
  await other.say("I live on numbat street", "bob");
  await pause();
  expect(await memtend("restore", "--store", "agent", "--yes")).toExitWith(0);
  expect(await agent.history(code)).toHaveLength(1);
  expect([await other.history(bike), await other.history(late)].map(({ length }) => length)).toEqual([2, 1]);
  expect(filesWith("numbat", site.store)).toEqual([history]);
  await pause();

  expect(await memtend("erase", code, "--yes")).toExitWith(0);
  expect(filesWith("quokka", site.dir)).toEqual([]);
  expect(await memtend("verify")).toExitWith(0);

  const all = await memtend("restore", "--all", "--yes");
  expect(all).toExitWith(3);
  expect(all.stdout).toContain("agent: restored.");
  expect(all.stderr).toContain("other: left as it is");
});
