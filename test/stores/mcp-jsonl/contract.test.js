import { renameSync } from "node:fs";
import { join } from "node:path";
import { startReferenceServer } from "../../support/reference-server.js";
import { storeContract } from "../contract.js";

storeContract("mcp-jsonl", {
  writable: false,
  async create({ dir }) {
    const path = join(dir, "memory.jsonl");
    const call = await startReferenceServer(path);
    await call("create_entities", { entities: [{ name: "Work", entityType: "topic", observations: [] }] });
    const add = (text) => call("add_observations", { observations: [{ entityName: "Work", contents: [text] }] });
    const remove = (text) => call("delete_observations", { deletions: [{ entityName: "Work", observations: [text] }] });
    return {
      keys: "kind = mcp-jsonl\npath = memory.jsonl",
      add,
      remove,
      edit: (old, text) => remove(old).then(() => add(text)),
      texts: async () => (await call("read_graph")).entities.flatMap(({ observations }) => observations),
      cutOff() {
        renameSync(path, `${path}.away`);
        return () => renameSync(`${path}.away`, path);
      },
    };
  },
});
