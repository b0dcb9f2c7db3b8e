import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { copiedSite, filesWith } from "../../support/mem0.js";
import { filesUnder } from "../../support/other-store.js";
import { shared } from "../../support/site.js";

const stores = shared("stores/mem0");

describe.runIf(stores).each(["py-1", "py-2", "ts-2", "ts-3"])("the store that mem0 %s wrote", (release) => {
  test("is listed as mem0 itself lists it, and no byte of it changes", async () => {
    const site = copiedSite(join(stores, release));
    const { memories } = JSON.parse(readFileSync(join(site.store, "expected.json"), "utf8"));
    const before = filesUnder(site.store);
    const second = (date) => date.slice(0, 19).replace("T", " ");
    const byId = (rows) => Object.fromEntries(rows.map((row) => [row.id, row]));
    const expected = (each) => ({
      id: each.id,
      subject: each.user,
      fact: each.text,
      created_at: second(each.created_at),
      confirmed_at: second(each.updated_at ?? each.created_at),
      expires_at: each.expiration && expect.stringContaining(each.expiration),
    });
    for (const [args, some] of [
      [["--state", "all"], memories],
      [[], memories.filter((each) => each.listed_by_default)],
    ]) {
      const listed = (await site.memtend("list", "--json", ...args)).json();
      expect(listed).toHaveLength(some.length);
      expect(byId(listed)).toMatchObject(byId(some.map(expected)));
    }
    const exported = byId((await site.memtend("export")).stdout.trim().split("\n").map(JSON.parse));
    for (const { id, user, agent, run, metadata } of memories) {
      expect(exported[id]).toMatchObject({ user_id: user, agent_id: agent, run_id: run });
      // Python's mem0 lists the role apart; it is kept with the metadata, so that an undo gives it back.
      expect({ ...JSON.parse(exported[id].metadata ?? "{}"), role: undefined }).toEqual(metadata);
    }
    expect(filesUnder(site.store)).toEqual(before);
  });

  test("loses to erase the text that mem0 had deleted, and no memory", async () => {
    const site = copiedSite(join(stores, release), { write: true });
    const before = await site.rows();
    const holders = () => filesWith("zebracanary", site.dir).filter((file) => !file.endsWith("expected.json"));
    await site.memtend("backup");
    expect(holders().length).toBeGreaterThan(2);
    const erased = await site.memtend("erase", "--matching", "ZEBRACANARY4471", "--yes");
    expect(erased).toExitWith(0);
    expect(erased.stdout).toMatch(/erased +store "agent".*clean +check evidence/s);
    expect(holders()).toEqual([]);
    expect(await site.rows()).toEqual(before);
    expect(await site.memtend("verify")).toExitWith(0);
  });
});
