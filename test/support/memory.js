import { onTestFinished } from "vitest";
import { openMemory } from "../../src/index.js";
import { createSite } from "./site.js";

/** A site with the library open on it. `add` and `replace` fill in what a test doesn't care about, and give the id. */
export async function memorySite(options) {
  const site = createSite(options);
  const memory = await openMemory({ config: site.config, actor: "user:test" });
  onTestFinished(() => memory.close());
  const source = "user:chat";
  const add = async (id, fields) =>
    (await memory.add({ id, subject: "notes", fact: `Fact ${id}`, source, ...fields })).id;
  const replace = async (old, id, fields) =>
    (await memory.replace(old, { id, fact: `Fact ${id}`, source, ...fields })).id;
  return {
    ...site,
    memory,
    add,
    replace,
    /** Each replaces the one before. */
    async chain(...ids) {
      for (const [index, id] of ids.entries()) await (index === 0 ? add(id) : replace(ids[index - 1], id));
    },
    rows: () => site.agent.all("SELECT * FROM memory ORDER BY id"),
    links: () => Object.fromEntries(site.agent.db.prepare("SELECT id, superseded_by FROM memory").raw().all()),
  };
}

export const idsOf = (facts) => facts.map(({ id }) => id);
