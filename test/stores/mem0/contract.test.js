import { renameSync } from "node:fs";
import { createAgentSite, flavours, python } from "../../support/mem0.js";
import { root } from "../../support/site.js";
import { storeContract } from "../contract.js";

for (const flavour of flavours) {
  storeContract(`mem0 for ${flavour}`, {
    async create({ dir }) {
      const { agent, store } = await createAgentSite(flavour, {}, dir);
      const paused =
        (work) =>
        (...args) =>
          work(...args).finally(agent.pause);
      const idOf = async (text) => (await agent.all()).find(([, each]) => each === text)[0];
      const runner = flavour === "npm" ? `node_project = ${root}` : `python = ${python}`;
      return {
        keys: `kind = mem0\npath = store\nmem0_config = mem0.json\n${runner}`,
        add: paused(agent.add),
        edit: paused(async (old, text) => agent.update(await idOf(old), text)),
        remove: paused(async (text) => agent.delete(await idOf(text))),
        texts: paused(async () => (await agent.all()).map(([, text]) => text)),
        cutOff() {
          renameSync(store, `${store}.away`);
          return () => renameSync(`${store}.away`, store);
        },
      };
    },
  });
}
