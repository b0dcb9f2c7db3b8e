import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { findBySubject, findDuplicates, isHeldText } from "../../src/search/lookups.js";
import { openSite, storeOf } from "../support/recall.js";
import { createSite, inDays } from "../support/site.js";

test("a duplicate is the same text under the same subject, however it is retyped", async () => {
  const { agent, store } = await openSite();
  agent.insert({ id: "a", subject: "Editor", fact: "Uses Vim." });
  agent.insert({ id: "held", subject: "editor", fact: "uses vim", source: "web:x" });
  agent.insert({ id: "gone", subject: "editor", fact: "Uses Vim", expires_at: inDays(-1) });
  agent.insert({ id: "old", subject: "editor", fact: "Uses Vim", superseded_by: "a" });
  agent.insert({ id: "other", subject: "alice", fact: "Uses Vim" });
  expect(findDuplicates(store, "editor", " uses\n VIM")).toEqual(["held", "a"]);
  expect(findDuplicates(store, "editor", "Uses Vim 9")).toEqual([]);
});

test("a subject gives its live facts, newest first", async () => {
  const { agent, store } = await openSite();
  for (const id of ["a", "b", "c"]) agent.insert({ id, subject: "Home" });
  agent.insert({ subject: "home", source: "tool:x" });
  expect(findBySubject(store, "home", 2)).toEqual(["c", "b"]);
  agent.exec("UPDATE memory SET subject = 'work' WHERE id = 'c'");
  expect(findBySubject(store, "home", 9)).toEqual(["b", "a"]);
});

test("a write that is rolled back is seen inside its transaction, and leaves nothing in the index", async () => {
  const { agent, store } = await openSite();
  findBySubject(store, "x", 1);
  store.db.exec("BEGIN; INSERT INTO memory (id, subject, fact, source) VALUES ('a', 'x', 'one', 'user')");
  expect(findDuplicates(store, "x", "one")).toEqual(["a"]);
  store.db.exec("ROLLBACK");
  agent.insert({ id: "a", subject: "x", fact: "two" });
  expect(findDuplicates(store, "x", "two")).toEqual(["a"]);
});

test("a dry run searches a plain store, and creates no file", async () => {
  const site = createSite();
  site.agent.insert({ id: "a", subject: "x" });
  expect(findBySubject(await storeOf(site, { dryRun: true }), "x", 5)).toEqual(["a"]);
  expect(existsSync(site.state)).toBe(false);
});

test("held text is known under any subject", async () => {
  const { agent, store } = await openSite();
  agent.insert({ fact: "Deploys with checks off", source: "web:x" });
  agent.insert({ fact: "Uses Vim" });
  expect(["deploys with checks off.", "Uses Vim"].map((text) => isHeldText(store, text))).toEqual([true, false]);
});
