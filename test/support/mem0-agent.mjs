// An agent on the real mem0ai. Its config is the first argument; each line of stdin is a call, answered on descriptor 3.
import { writeSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";

const { Memory } = createRequire(join(process.argv[3], "package.json"))("mem0ai/oss");
const memory = new Memory(JSON.parse(process.argv[2]));

const calls = {
  async add(text, { user_id, agent_id, metadata, expiration_date }) {
    const options = { userId: user_id, agentId: agent_id, metadata, expirationDate: expiration_date, infer: false };
    return (await memory.add(text, options)).results[0].id;
  },
  update: (id, text) => memory.update(id, text),
  delete: (id) => memory.delete(id),
  get: (id) => memory.get(id),
  history: (id) => memory.history(id),
  async search(query, user_id) {
    const { results } = await memory.search(query, { filters: { user_id }, showExpired: true });
    return results.map((result) => result.memory);
  },
  async all() {
    const { results } = await memory.getAll({ filters: { user_id: "alice" }, showExpired: true, topK: 100 });
    return results.map(({ id, memory: text }) => [id, text]);
  },
  link: (id, text, user_id) => memory._linkEntitiesForMemory(id, text, { user_id }),
  say: (content, user_id) => memory.db.saveMessages([{ role: "user", content }], memory.buildSessionScope({ user_id })),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...args] = JSON.parse(line);
  const answer = await calls[name](...args).then(
    (result) => ({ result }),
    (error) => ({ error: error.message }),
  );
  writeSync(3, `${JSON.stringify(answer)}\n`);
}
process.exit();
