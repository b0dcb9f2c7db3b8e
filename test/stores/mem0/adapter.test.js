import { chmodSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { findLayout } from "../../../src/stores/mem0/layout.js";
import { createAgentSite, filesUnder, filesWith, flavours } from "../../support/mem0.js";
import { snapshotOf } from "../../support/mem0-snapshots.js";

const remove = ({ id, version }) => ({ type: "delete", id, version });
const insert = (values, replaces) => ({
  type: "insert",
  id: "new",
  values: { expires_at: null, extra: {}, ...values },
  replaces,
});
const expire = (row, expires_at) => ({
  ...row,
  type: "update",
  columns: ["expires_at"],
  values: { ...row, expires_at },
});
const statuses = (outcomes) => outcomes.map(({ status }) => status);
const erasure = (ids, word, userId) => ({ ids, userId, matches: (text) => word !== undefined && text.includes(word) });

describe.each(flavours)("with mem0 for %s", (flavour) => {
  test("a delete and an expiry reach vectors, history and entities, and need no embedder", async () => {
    const site = await createAgentSite(flavour, { mem0_config: undefined });
    const { agent, embedder } = site;
    const texts = ["She moved to Porto with Zebulon", "She works in Porto", "She is away this week"];
    const ids = [];
    for (const text of texts) {
      ids.push(await agent.add(text, { metadata: { tags: ["a"] } }));
      await agent.link(ids.at(-1), text, "alice");
    }
    await agent.pause();
    const rows = await site.rows();
    embedder.texts.length = 0;
    const outcomes = await site
      .adapter()
      .push([expire(rows.get(ids[2]), "2031-05-06 07:08:09"), remove(rows.get(ids[0]))]);

    expect(outcomes).toEqual([{ status: "done", row: (await site.rows()).get(ids[2]) }, { status: "done" }]);
    expect(outcomes[0].row).toMatchObject({ expires_at: "2031-05-06", extra: rows.get(ids[2]).extra });
    expect(embedder.texts).toEqual([]);
    expect(await agent.search(texts[0])).toContain(texts[1]);
    expect(await agent.search(texts[0])).not.toContain(texts[0]);
    expect((await agent.search(texts[2]))[0]).toBe(texts[2]);
    expect(await agent.history(ids[0])).toHaveLength(2);
    const copy = await snapshotOf(site);
    const entities = readFileSync(findLayout({ name: "agent", path: copy }).entities, "latin1");
    expect([ids[0], "Zebulon", "Porto"].map((word) => entities.includes(word))).toEqual([false, false, true]);
  });

  test("a memory that the agent has changed since the pull is left alone", async () => {
    const site = await createAgentSite(flavour);
    const id = await site.agent.add("Lives in Lisbon");
    const pulled = (await site.rows()).get(id);
    await site.agent.update(id, "Lives in Porto");
    await site.agent.pause();
    expect(await site.adapter().push([remove(pulled)])).toEqual([{ status: "conflict" }]);
    expect((await site.agent.get(id)).memory).toBe("Lives in Porto");
  });

  test("a replaced memory stays until its successor is stored, for the same user", async () => {
    const site = await createAgentSite(flavour);
    const id = await site.agent.add("Lives in Lisbon", { user_id: "bob", agent_id: "travel" });
    await site.agent.pause();
    const old = (await site.rows()).get(id);
    const changes = [insert({ subject: "bob", fact: "Lives in Porto", source: "user:chat" }, id), remove(old)];

    site.configure({ mem0_config: undefined });
    expect(await site.adapter().push(changes)).toEqual(
      Array(2).fill({ status: "waiting", reason: expect.stringContaining("`mem0_config`") }),
    );
    site.configure({ mem0_config: "mem0.json" });
    site.embedder.down = true;
    const failed = await site.adapter().push(changes);
    expect(statuses(failed)).toEqual(["waiting", "waiting"]);
    expect(failed[0].reason).not.toContain("Porto");
    expect([...(await site.rows()).values()]).toEqual([old]);

    site.embedder.down = false;
    const [{ row }] = await site.adapter().push(changes);
    expect([...(await site.rows()).values()]).toEqual([row]);
    expect(row).toMatchObject({ source: "user:chat", extra: { user_id: "bob", agent_id: "travel" } });
    expect(await site.agent.search("Lives in Porto", "bob")).toEqual(["Lives in Porto"]);
  });

  test("a change waits, and says why, while the agent's mem0 can't be run", async () => {
    const site = await createAgentSite(flavour);
    await site.agent.add("Drinks tea");
    await site.agent.pause();
    const [row] = (await site.rows()).values();
    const key = flavour === "npm" ? "node_project" : "python";
    const reasonWith = async (keys) => {
      site.configure(keys);
      return (await site.adapter().push([remove(row)]))[0].reason;
    };
    expect(await reasonWith({ [key]: undefined })).toContain(`set \`${key}\``);
    expect(await reasonWith({ [key]: "nowhere" })).toMatch(/Cannot find module 'mem0ai\/oss'|ENOENT/);
    writeFileSync(join(site.dir, "mem0.json"), '{"api_key": hunter2}');
    expect(await reasonWith({})).toMatch(/^(?!.*hunter2).*must be JSON/);
    expect((await site.rows()).size).toBe(1);
  });

  test("erase leaves no byte of a memory, its wordings, messages or entities, live or in a snapshot", async () => {
    const site = await createAgentSite(flavour);
    const { agent } = site;
    const secret = await agent.add("The code is in Quokkaville");
    await agent.update(secret, "The code is in Wombatville");
    await agent.link(secret, "The code is in Wombatville", "alice");
    await agent.say("I keep it at numbat street", "alice");
    await agent.delete(await agent.add("Once said axolotl", { user_id: "bob" }));
    const carol = await agent.add("Carol likes pangolins", { user_id: "carol" });
    await agent.say("pangolins are nice", "carol");
    const kept = await agent.add("Bob likes capybaras", { user_id: "bob" });
    await agent.say("I like tapirs", "bob");
    await agent.pause();
    const before = (await site.rows()).get(kept);
    const copy = await snapshotOf(site);
    const words = ["quokka", "wombat", "numbat", "axolotl", "pangolin"];
    for (const word of words) expect(filesWith(word, copy)).not.toEqual([]);

    for (const each of [erasure([secret]), erasure([], "axolotl"), erasure([], undefined, "carol")]) {
      expect(await site.adapter().erase(each)).toEqual({ changed: true, beyondReach: [] });
      expect(await site.adapter().eraseInSnapshot(copy, each)).toBe(true);
      expect(await site.adapter().eraseInSnapshot(copy, each)).toBe(false);
    }
    for (const word of words) expect(filesWith(word, site.dir)).toEqual([]);
    expect([...(await site.rows()).values()]).toEqual([before]);
    expect(await site.adapter().verify(copy)).toBe(1);
    expect(filesWith("tapirs", site.dir)).toHaveLength(2);
    expect([await agent.get(carol), await agent.search("The code is in Wombatville")]).toEqual([null, []]);
    expect(await agent.history(kept)).toHaveLength(1);
  });

  test("a restore brings back vectors and history together, over changed, damaged or missing files", async () => {
    const site = await createAgentSite(flavour);
    const { agent } = site;
    const id = await agent.add("Lives in Lisbon");
    await agent.pause();
    const [before, copy] = [await site.rows(), await snapshotOf(site)];
    const { vectors, history } = findLayout({ name: "agent", path: site.store });
    const restored = async () => {
      await site.adapter().restore(copy);
      expect(await site.rows()).toEqual(before);
      expect(await agent.search("Lives in Lisbon")).toEqual(["Lives in Lisbon"]);
      expect(await agent.history(id)).toHaveLength(1);
    };

    await agent.update(id, "Lives in Porto");
    await agent.link(await agent.add("Works with Zebulon"), "Works with Zebulon", "alice");
    await agent.pause();
    new Database(history).exec("CREATE TABLE own (note); INSERT INTO own VALUES ('mine')").close();
    await restored();
    expect(filesWith("mine", site.store)).toEqual([history]);
    expect(await site.adapter().audit()).toEqual([]);

    await agent.stop();
    writeFileSync(vectors, "damaged ".repeat(1000));
    chmodSync(vectors, 0o640);
    await restored();
    expect(statSync(vectors).mode & 0o777).toBe(0o640);
    expect(readFileSync(`${vectors}.damaged`, "utf8")).toContain("damaged");

    await agent.stop();
    rmSync(site.store, { recursive: true });
    await restored();
  });

  test.runIf(flavour === "python")(
    "nothing is changed, erased or restored while the agent holds its lock",
    async () => {
      const site = await createAgentSite(flavour);
      const id = await site.agent.add("Drinks tea");
      const copy = await snapshotOf(site);
      const bytes = () => filesUnder(site.store).map((file) => readFileSync(file));
      const before = bytes();
      const adapter = site.adapter();
      const reason = await adapter.blocked();
      expect(reason).toContain("holds the lock");
      expect(await adapter.push([remove((await site.rows()).get(id))])).toEqual([{ status: "waiting", reason }]);
      expect(await adapter.erase(erasure([id]))).toMatchObject({ waiting: reason });
      await expect(adapter.restore(copy)).rejects.toMatchObject({ exitCode: 75 });
      expect(bytes()).toEqual(before);
      await site.agent.stop();
      expect(await adapter.blocked()).toBeUndefined();
    },
  );

  test.runIf(flavour === "python")("a row that another Python wrote stays deleted", async () => {
    const site = await createAgentSite(flavour);
    const id = await site.agent.add("Drinks tea");
    await site.agent.stop();
    const db = new Database(findLayout({ name: "agent", path: site.store }).vectors);
    const key = Buffer.from(db.prepare("SELECT id FROM points").pluck().get(), "base64");
    key[1] = key[1] === 4 ? 5 : 4;
    db.prepare("UPDATE points SET id = ?").run(key.toString("base64"));
    db.close();
    expect(await site.adapter().push([remove((await site.rows()).get(id))])).toEqual([{ status: "done" }]);
    expect(await site.agent.get(id)).toBeNull();
  });
});
