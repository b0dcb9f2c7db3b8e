import { expect, test } from "vitest";
import { memorySite } from "../support/memory.js";

const columns = {
  user_id: ["al", "al"],
  score: [0.5, 0.5],
  token_count: [1234, 1234],
  unset: [null, null],
  big: [2n ** 60n, "1152921504606846976"],
  picture: [Buffer.alloc(12), "[12 bytes]"],
  embedding: [JSON.stringify(Array(100).fill(0.5)), "[401 bytes]"],
  db_password: ["Tr0ub4dor&3", "[masked]"],
  url: ["postgres://app:Tr0ub4dor3@db/app", "postgres://app:[masked]@db/app"],
  metadata: ['{"topic":"db","password":"Tr0ub4dor&3"}', expect.stringMatching(/"topic":"db".*masked/)],
};
const side = (index) => Object.fromEntries(Object.entries(columns).map(([name, pair]) => [name, pair[index]]));

test("with --json every command gives the user's own columns, with credentials masked", async () => {
  const { agent, memory, memtend, add } = await memorySite();
  expect(await memory.get(await add("early"))).not.toHaveProperty("columns");
  for (const name in columns) agent.exec(`ALTER TABLE memory ADD ${name}`);
  for (const name of ["db_password", "url", "metadata"]) {
    await expect(add("a", { columns: { [name]: columns[name][0] } })).rejects.toThrow(`column ${name} holds`);
  }
  agent.insert({ id: "a", fact: "Travels this week", ...side(0) });
  expect((await memory.get("a")).columns).toEqual(side(1));

  const lines = [
    ...["list", "list --state all", "recall travels", "prompt travels", "review", "history a", "confirm a"],
    ...["forget a --yes", "list --state trashed", "history a", "undo a"],
  ];
  for (const line of lines) {
    const result = await memtend(...line.split(" "), "--json");
    const fact = (result.json().facts ?? result.json()).find(({ id }) => id === "a");
    expect(fact, line).toMatchObject({ ...side(1), store: "agent" });
    expect(fact, line).not.toHaveProperty("columns");
    expect(result.stdout, line).not.toContain("Tr0ub4dor");
  }
  for (const words of [
    ["add", "New", "--dry-run"],
    ["replace", "a", "New"],
  ]) {
    const result = await memtend(...words, "--subject", "s", "--source", "user:x", "--column", "user_id=bo", "--json");
    expect(result.json()).toMatchObject({ user_id: "bo", unset: null });
  }
});
