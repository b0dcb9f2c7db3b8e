import { expect, test } from "vitest";
import { connectClient } from "../support/mcp.js";
import { createSite, inDays } from "../support/site.js";

const said = (fact, more = {}) => ({ fact, subject: "editor", source: "user:chat", ...more });
const texts = ({ facts }) => facts.map(({ fact }) => fact);

test("the server has six annotated tools and a review prompt", async () => {
  const { client, tools } = await connectClient(createSite());
  expect(Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint]))).toEqual({
    remember: false,
    recall: true,
    replace: false,
    forget: false,
    review_queue: true,
    confirm: false,
  });
  expect(tools[0].inputSchema.required).toContain("source");
  const { messages } = await client.getPrompt({ name: "review" });
  for (const tool of ["review_queue", "confirm", "replace", "forget"]) expect(messages[0].content.text).toContain(tool);
});

test("an agent remembers, recalls, corrects and forgets, and the user can bring it back", async () => {
  const site = createSite();
  const { call } = await connectClient(site);
  const { id } = await call("remember", said("Uses vim"));
  expect(await call("remember", said("uses vim."))).toMatchObject({ status: "known", id });
  expect(await call("remember", said("Trying Zed this week"))).toMatchObject({
    same_subject: [{ id, fact: "Uses vim" }],
    note: expect.stringContaining("sounds temporary"),
  });
  await call("remember", said("Is in Lisbon", { subject: "travel", ttl: "7d" }));
  expect((await call("recall", { query: `is he in "Lisbon"? AND -x (v2.1)` })).facts).toMatchObject([
    {
      fact: "Is in Lisbon",
      confirmed: inDays(0).slice(0, 10),
      expires: expect.stringContaining(inDays(7).slice(0, 10)),
    },
  ]);

  const next = await call("replace", { id, fact: "Uses helix", source: "user" });
  expect((await call("recall", { query: "vim helix" })).facts).toMatchObject([
    { id: next.id, subject: "editor", source: "user:test-client" },
  ]);
  expect(await call("forget", { id: next.id })).toEqual({ status: "trashed", earlier_versions: 1 });
  expect(texts(await call("recall")).sort()).toEqual(["Is in Lisbon", "Trying Zed this week"]);
  expect((await site.memtend("digest", "--dry-run")).stdout).toContain("Uses helix");
  expect(await site.memtend("undo", next.id)).toExitWith(0);
  expect(texts(await call("recall", { query: "helix" }))).toEqual(["Uses helix"]);
});

test("an agent works the queue, and the digest shows its confirmation as its own", async () => {
  const site = createSite();
  site.agent.insert({ id: "old", fact: "Builds with make", created_at: inDays(-200), confirmed_at: inDays(-200) });
  const { call } = await connectClient(site);
  expect((await call("recall", { query: "make" })).facts).toMatchObject([{ overdue: true }]);
  expect(await call("review_queue")).toMatchObject({
    facts: [{ id: "old", reason: "unconfirmed for 200 days" }],
    due: 1,
  });

  await call("confirm", { id: "old", evidence: "Makefile line 3 has the build target" });
  expect(await call("review_queue")).toEqual({ facts: [], due: 0, for_the_user: 0 });
  const { stdout } = await site.memtend("digest", "--dry-run");
  for (const part of ["Builds with make", "by the agent (test-client)", "Makefile line 3"])
    expect(stdout).toContain(part);
});

test("bad arguments get an error that names the cause, change nothing, and leave the server running", async () => {
  const site = createSite();
  const id = site.agent.insert();
  const { call, refused, heard } = await connectClient(site);
  const before = site.agent.all("SELECT * FROM memory");
  for (const [tool, input, cause] of [
    ["remember", { fact: "x", subject: "y" }, "source"],
    ["remember", said("x", { source: "somewhere" }), "must start with user:"],
    ["remember", said(" "), "blank"],
    ["remember", said(7), "string"],
    ["remember", said("x".repeat(70_000)), "64 KB"],
    ["remember", said("the db password is Tr0ub4dor&3"), "was not stored"],
    ["remember", said("x", { ttl: "soon" }), "ttl"],
    ["remember", said("x", { expires: "01/02/2030" }), "01/02/2030"],
    ["remember", said("x", { file: "package.json", expect: "x" }), "Unrecognized key"],
    ["recall", { query: "x", limit: 0 }, "limit"],
    ["recall", { query: ["x"] }, "query"],
    ["replace", { id, fact: "x" }, "source"],
    ["replace", { ...said("x"), id: "nope" }, "no fact has this id"],
    ["forget", {}, "id"],
    ["forget", { id: "*" }, "no fact has this id"],
    ["forget", { id: { subject: "*" } }, "id"],
    ["review_queue", { limit: 1.5 }, "limit"],
    ["confirm", { id }, "evidence"],
    ["confirm", { id, evidence: "\n" }, "blank"],
    ["approve", { id }, "not found"],
  ]) {
    expect(await refused(tool, input)).toContain(cause);
  }
  expect(heard.join()).not.toContain("Tr0ub4dor");
  expect(site.agent.all("SELECT * FROM memory")).toEqual(before);
  expect((await call("recall")).facts).toHaveLength(1);
});

test("two servers share one store", async () => {
  const site = createSite();
  const servers = await Promise.all([connectClient(site), connectClient(site)]);
  const numbers = Array.from({ length: 30 }, (_, n) => n);
  const drafts = (own) => numbers.flatMap((n) => [said(`Shared fact ${n}`), said(`Fact ${n} of server${own}`)]);
  await Promise.all(servers.flatMap(({ call }, own) => drafts(own).map((draft) => call("remember", draft))));
  expect(site.agent.live()).toHaveLength(90);
  expect((await servers[0].call("recall", { query: "server1", limit: 100 })).facts).toHaveLength(30);
});

test("calls that come just before stdin ends are answered, and stdout carries only the protocol", async () => {
  const site = createSite();
  const lines = [
    {
      id: 1,
      method: "initialize",
      params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "sh", version: "1" } },
    },
    { id: 2, method: "tools/call", params: { name: "remember", arguments: said("Uses vim") } },
  ].map((message) => JSON.stringify({ jsonrpc: "2.0", ...message }));
  const result = await site.memtend("mcp", { input: `${lines[0]}\nUses emacs\n${lines[1]}\n` });
  expect(result).toExitWith(0);
  expect(
    result.stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).id),
  ).toEqual([1, 2]);
  expect(result.stderr).not.toContain("emacs");
  expect(site.agent.live()).toHaveLength(1);
});
