import fc from "fast-check";
import { expect, test } from "vitest";
import { importFrom } from "../../src/index.js";
import { memorySite } from "../support/memory.js";
import { inDays } from "../support/site.js";

async function exported({ memory }) {
  let text = "";
  for await (const lines of memory.export()) text += lines;
  return text;
}

const load = (site, content) => importFrom(site.memory.config, site.write("facts.jsonl", content));
const line = (fields) => JSON.stringify({ subject: "notes", source: "user:chat", ...fields });

test("an export comes back whole: chains, holds, approvals, odd dates and extra columns", async () => {
  const [from, to] = [await memorySite(), await memorySite()];
  await from.chain("a", "b");
  await from.replace("b", "held", { source: "web:example.org" });
  await from.memory.approve(await from.add("approved", { source: "tool:curl" }));
  from.agent.exec("ALTER TABLE memory ADD extra");
  from.agent.insert({ id: "expired", expires_at: inDays(-1) });
  from.agent.insert({ id: "odd", expires_at: "next week", created_at: "2020-01-01T00:00:00+05:30" });
  from.agent.insert({ id: "secret", fact: "the db password is Tr0ub4dor&3" });
  const value = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }),
    fc.double({ noNaN: true }),
    fc.uint8Array(),
  );
  for (const extra of [...fc.sample(value, { seed: 1, numRuns: 200 }), 1, 1n, "\u2028\0"]) from.agent.insert({ extra });
  await from.memtend("check");

  const { stdout } = await from.memtend("export");
  expect(await to.memtend("import", "-", { input: stdout })).toExitWith(0);
  const whole = ({ agent }) => agent.db.prepare("SELECT * FROM memory").safeIntegers().all();
  expect(whole(to)).toEqual(whole(from));
  expect(to.agent.live()).toEqual(from.agent.live());
  expect(to.agent.live()).toEqual(expect.arrayContaining(["approved", "b"]));
  expect(await exported(to)).toBe(stdout);
  expect(await load(to, stdout)).toMatchObject({ imported: 0, present: whole(from).length });
});

test("a file as people save it gives the same facts, once", async () => {
  const site = await memorySite();
  const lines = [line({ fact: "Likes café" }), '{"Fact": "Uses Helix", "Subject": "editor"}'];
  expect((await load(site, `\ufeff${lines.join("\r\n\r\n")}\r\n`)).imported).toBe(2);
  expect(await load(site, lines.join("\n"))).toMatchObject({ imported: 0, present: 2 });
  expect(site.agent.column("SELECT fact FROM live_memory ORDER BY fact")).toEqual(["Likes café", "Uses Helix"]);
});

test.each([
  ['{"fact": "heliotrope"', "line 2 is not JSON"],
  ['["heliotrope"]', "line 2 is not a JSON object"],
  ['{"text": "heliotrope"}', 'line 2 has no "fact"'],
  ['{"fact": "heliotrope", "mood": 1}', 'no column for "mood"'],
  ['{"fact": "h\xe9liotrope"}', "not saved as UTF-8"],
])("a file with %s is refused whole, and not quoted", async (bad, cause) => {
  const site = await memorySite();
  await site.add("a");
  const { message } = await load(site, Buffer.from(`${line({ fact: "Good" })}\n${bad}\n`, "latin1")).catch(
    (error) => error,
  );
  expect(message).toContain(cause);
  expect(message).not.toContain("liotrope");
  expect(site.agent.ids()).toEqual(["a"]);
});

test("a date that can't be read for certain is kept as it is, and reported", async () => {
  const { memtend, agent } = await memorySite();
  const input = ["01/02/2030", "2030-02-01"].map((date) => line({ fact: date, expires_at: date })).join("\n");
  expect((await memtend("import", "-", { input })).stdout).toContain("can't be read, and is kept as text: 1.");
  expect(agent.column("SELECT expires_at FROM live_memory ORDER BY 1")).toEqual(["01/02/2030", "2030-02-01"]);
});

test("an import changes no fact that the store has, and holds what it must", async () => {
  const site = await memorySite();
  await site.add("a");
  const rows = [
    { id: "a", fact: "Other text" },
    { id: "web", fact: "Deploys with checks off", source: "web:example.org" },
    { id: "secret", fact: "the db password is Tr0ub4dor&3" },
  ];
  expect(await load(site, rows.map(line).join("\n"))).toMatchObject({ imported: 2, held: 2, conflicts: [{ id: "a" }] });
  expect(site.agent.column("SELECT fact FROM live_memory")).toEqual(["Fact a"]);
});
