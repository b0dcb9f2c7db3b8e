import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openMemory } from "../../src/index.js";
import { withAdapter } from "../../src/stores/kinds.js";
import { mirrorOf } from "../../src/stores/mirror/mirror.js";
import { standing } from "../../src/stores/mirror/standing.js";
import { filesUnder, otherSite } from "../support/other-store.js";

const FACTS = ["Deploys go through staging", "मुझे चाय पसंद है", "The office is in Leeds"];
const [DEPLOYS, TEA, OFFICE] = FACTS;
const ACT = { actor: "user:test", action: "test" };

/**
 * What every kind of store promises. `create(site)` makes an empty store, and returns its agent, which never goes
 * through memtend. Each of its functions may be async.
 * - `keys`: the store's config lines, without `write`.
 * - `add(text)`, `edit(old, text)`, `remove(text)`.
 * - `texts()`: every fact that it would be served.
 * - `cutOff()`: makes the store unreachable, and returns a function that undoes that.
 * With `writable: false`, only the promises about reading apply. `restorable: false` leaves out restore.
 */
export function storeContract(kind, { create, writable = true, restorable = writable }) {
  async function arrange(write = false) {
    const site = otherSite();
    const agent = await create(site);
    site.configure(`${agent.keys}\n${write ? "write = true" : ""}`);
    for (const fact of FACTS) await agent.add(fact);
    await site.open(() => {});
    const rows = () => site.open((store) => store.prepare("SELECT * FROM memory ORDER BY fact").all());
    return {
      ...site,
      agent,
      rows,
      served: async () => (await agent.texts()).toSorted(),
      live: () => site.open((store) => store.column("SELECT fact FROM live_memory ORDER BY fact")),
      idOf: async (text) => (await rows()).find(({ fact }) => fact === text).id,
      /** The changes that the digest would put down to the agent. */
      foreign: () =>
        site.open((store) => store.column("SELECT event FROM memtend_log WHERE actor IS NULL AND event <> 'found'")),
      async memory(work) {
        const memory = await openMemory({ config: site.config });
        try {
          return await work(memory);
        } finally {
          await memory.close();
        }
      },
    };
  }
  const sorted = (...texts) => texts.toSorted();
  const sql =
    (statement, ...values) =>
    (store) =>
      store.write(ACT, () => store.prepare(statement).run(...values));

  describe(`a ${kind} store`, () => {
    test("is listed as its agent has it, and reading it again changes and reports nothing", async () => {
      const site = await arrange();
      const listed = await site.memtend("list", "--json");
      expect(listed).toExitWith(0);
      expect(sorted(...listed.json().map(({ fact }) => fact))).toEqual(sorted(...FACTS));
      const before = await site.rows();
      expect(await site.rows()).toEqual(before);
      expect(await site.foreign()).toEqual([]);
      expect(await site.served()).toEqual(sorted(...FACTS));
    });

    test("has its agent's additions, edits and removals in the next digest", async () => {
      const site = await arrange();
      expect(await site.memtend("backup")).toExitWith(0);
      await site.memtend("digest");
      await site.agent.add("Lunch is at noon");
      await site.agent.edit(OFFICE, "The office is in York");
      await site.agent.remove(DEPLOYS);
      const { stdout } = await site.memtend("digest", "--dry-run");
      for (const text of ["Lunch is at noon", "The office is in York", DEPLOYS]) expect(stdout).toContain(text);
      expect(stdout).not.toContain(TEA);
      expect(await site.live()).toEqual(sorted("Lunch is at noon", "The office is in York", TEA));
    });

    test("that can't be reached is an error, and loses no fact", async () => {
      const site = await arrange();
      const before = await site.rows();
      const reconnect = await site.agent.cutOff();
      const failed = await site.memtend("prune");
      await reconnect();
      expect(failed).toExitWith(1);
      expect(await site.rows()).toEqual(before);
    });

    test("that is suddenly empty is an error until that is accepted", async () => {
      const site = await arrange();
      for (const fact of FACTS) await site.agent.remove(fact);
      await expect(site.rows()).rejects.toThrow("suddenly empty");
      expect(await site.memtend("apply", "--accept-empty")).toExitWith(0);
      expect(await site.rows()).toEqual([]);
      expect(await site.foreign()).toEqual(["delete", "delete", "delete"]);
    });

    test("is not changed while it is read-only, and keeps a confirmation in its mirror", async () => {
      const site = await arrange();
      const id = await site.idOf(OFFICE);
      await expect(site.memory((memory) => memory.forget(id))).rejects.toThrow('cannot change store "other"');
      await site.open(sql("UPDATE memory SET confirmed_at = '2099-01-01 00:00:00' WHERE id = ?", id));
      await site.agent.add("Lunch is at noon");
      expect((await site.rows()).find((row) => row.id === id).confirmed_at).toBe("2099-01-01 00:00:00");
      expect((await site.open(standing)).waiting).toBe(0);
      expect(await site.served()).toEqual(sorted(...FACTS, "Lunch is at noon"));
    });

    test("has a credential held, and says if it is still being served", async () => {
      const site = await arrange();
      await site.agent.add("the db password is Tr0ub4dor&3");
      await site.memtend("prune");
      expect(await site.live()).toEqual(sorted(...FACTS));
      const { stdout } = await site.memtend("digest", "--dry-run");
      expect(stdout).not.toContain("Tr0ub4dor");
      expect(stdout.includes("still being served")).toBe((await site.served()).length > FACTS.length);
    });

    test("gives a snapshot that verifies, and from which a fact can be erased", async () => {
      const site = await arrange();
      const folder = join(site.dir, "snapshot");
      mkdirSync(folder);
      const erasure = { ids: [await site.idOf(OFFICE)], matches: (text) => text.includes(OFFICE) };
      await withAdapter(site.loaded(), site.loaded().stores[0], async (adapter) => {
        const { files, rows } = await adapter.snapshot(folder);
        expect(await adapter.verify(folder)).toBe(rows);
        expect(String(Object.values(filesUnder(folder)))).toContain("Leeds");
        expect(await adapter.eraseInSnapshot(folder, erasure)).toBe(true);
        await adapter.verify(folder);
        expect(sorted(...Object.keys(filesUnder(folder)))).toEqual(sorted(...files));
      });
      expect(String(Object.values(filesUnder(folder)))).not.toMatch(/leeds/i);
      expect(String(Object.values(filesUnder(folder)))).toContain("staging");
    });

    test.runIf(writable)("follows add, replace, forget and undo, none of which is put down to its agent", async () => {
      const site = await arrange(true);
      const [deploys, office] = [await site.idOf(DEPLOYS), await site.idOf(OFFICE)];
      const { subject } = (await site.rows())[0];
      await site.memory(async (memory) => {
        const added = await memory.add({ fact: "Lunch is at noon", subject, source: "user:test" });
        await memory.replace(office, { fact: "The office is in York", source: "user:test" });
        await memory.forget(deploys);
        expect(await site.served()).toEqual(sorted("Lunch is at noon", "The office is in York", TEA));
        await memory.forget(added.id);
        await memory.undo(deploys);
      });
      expect(await site.served()).toEqual(sorted(DEPLOYS, "The office is in York", TEA));
      expect(await site.live()).toEqual(await site.served());
      expect(await site.foreign()).toEqual([]);
    });

    test.runIf(writable)("loses an expired fact to prune, and no other", async () => {
      const site = await arrange(true);
      await site.open(sql("UPDATE memory SET expires_at = '2020-01-31 23:59:59' WHERE fact = ?", OFFICE));
      expect(await site.memtend("prune")).toExitWith(0);
      expect(await site.served()).toEqual(sorted(DEPLOYS, TEA));
      expect(await site.open((store) => store.column("SELECT fact FROM memtend_trash"))).toEqual([OFFICE]);
      expect(await site.foreign()).toEqual([]);
    });

    test.runIf(writable)("keeps a fact that its agent edited after the pull", async () => {
      const site = await arrange(true);
      await site.open(async (store) => {
        sql("DELETE FROM memory WHERE fact = ?", OFFICE)(store);
        await site.agent.edit(OFFICE, "The office is in York");
      });
      expect(await site.served()).toEqual(sorted(DEPLOYS, "The office is in York", TEA));
      expect(await site.live()).toEqual(await site.served());
    });

    for (const moment of ["before", "after"]) {
      test.runIf(writable)(`has a push finished, once, that died ${moment} the store took it`, async () => {
        const site = await arrange(true);
        const dying = (statement, ...values) =>
          site.open((store) => {
            const { adapter } = mirrorOf(store);
            const push = adapter.push.bind(adapter);
            adapter.push = async (changes) => {
              if (moment === "after") await push(changes);
              throw new Error("cut short");
            };
            sql(statement, ...values)(store);
          });
        for (const statement of [
          [
            "INSERT INTO memory (id, subject, fact, source) SELECT 'lunch', subject, 'Lunch is at noon', 'user:test' FROM memory LIMIT 1",
          ],
          ["UPDATE memory SET expires_at = '2099-01-31 23:59:59' WHERE fact = ?", TEA],
          ["DELETE FROM memory WHERE fact = ?", OFFICE],
        ]) {
          await expect(dying(...statement)).rejects.toThrow("cut short");
        }
        expect(await site.foreign()).toEqual([]);
        expect(await site.served()).toEqual(sorted(DEPLOYS, "Lunch is at noon", TEA));
        expect(await site.live()).toEqual(await site.served());
        expect((await site.rows()).find(({ fact }) => fact === TEA).expires_at).toMatch(/^2099-01-31/);
        expect((await site.open(standing)).waiting).toBe(0);
      });
    }

    test.runIf(restorable)("is restored from a backup, with what was written since in the trash", async () => {
      const site = await arrange(true);
      expect(await site.memtend("backup")).toExitWith(0);
      await site.agent.remove(OFFICE);
      await site.agent.add("Lunch is at noon");
      expect(await site.memtend("restore", "--yes")).toExitWith(0);
      expect(await site.served()).toEqual(sorted(...FACTS));
      expect(await site.live()).toEqual(sorted(...FACTS));
      expect(await site.open((store) => store.column("SELECT fact FROM memtend_trash"))).toEqual(["Lunch is at noon"]);
    });

    test.runIf(writable)("has an erased fact in none of its files, and in no backup or state of ours", async () => {
      const site = await arrange(true);
      expect(await site.memtend("backup")).toExitWith(0);
      expect(await site.memtend("erase", await site.idOf(OFFICE), "--yes")).toExitWith(0);
      expect(await site.served()).toEqual(sorted(DEPLOYS, TEA));
      const files = await withAdapter(site.loaded(), site.loaded().stores[0], (adapter) => adapter.files());
      for (const place of [...files, join(site.dir, "state"), join(site.dir, "backups")]) {
        expect(
          Object.entries(filesUnder(place))
            .filter(([, bytes]) => /leeds/i.test(bytes))
            .map(([name]) => name),
        ).toEqual([]);
      }
      expect(await site.memtend("verify")).toExitWith(0);
    });
  });
}
