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
    const byId = (a, b) => a.id.localeCompare(b.id);
    const listed = async (...args) =>
      (await site.memtend("list", "--json", ...args))
        .json()
        .map((row) => ({
          id: row.id,
          text: row.fact,
          user: row.user_id,
          agent: row.agent_id,
          run: row.run_id,
          created_at: row.created_at,
          updated_at: row.confirmed_at,
          expiration: row.expires_at,
          metadata: JSON.parse(row.metadata ?? "{}"),
        }))
        .sort(byId);
    const expected = (some) =>
      some.map(({ listed_by_default, ...each }) => ({ ...each, updated_at: each.updated_at ?? each.created_at })).sort(byId);

    expect(await listed("--state", "all")).toEqual(expected(memories));
    expect(await listed()).toEqual(expected(memories.filter((each) => each.listed_by_default)));
    expect(filesUnder(site.store)).toEqual(before);
  });

  test("loses to erase the text that mem0 had deleted, and no memory", async () => {
    const site = copiedSite(join(stores, release), { write: true });
    const before = await site.rows();
    const holders = () => filesWith("zebracanary", site.dir).filter((file) => !file.endsWith("expected.json"));
    await site.memtend("backup");
    expect(holders().length).toBeGreaterThan(2);
    expect(await site.memtend("erase", "--matching", "ZEBRACANARY4471", "--yes")).toExitWith(0);
    expect(holders()).toEqual([]);
    expect(await site.rows()).toEqual(before);
    expect(await site.memtend("verify")).toExitWith(0);
  });
});
