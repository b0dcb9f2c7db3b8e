import { expect, test } from "vitest";
import { memorySite } from "../support/memory.js";
import { inDays } from "../support/site.js";
import { atTerminal } from "../support/terminal.js";

/** Overdue facts m1, m2 and so on, in the order of the queue. */
async function overdueSite(count) {
  const site = await memorySite();
  for (let index = 0; index < count; index++) site.agent.insert({ confirmed_at: inDays(index - 300) });
  return site;
}

test("review takes one key a fact, and saves each answer at once", async () => {
  const site = await overdueSite(6);
  const { agent, memory } = site;
  await site.replace(await site.add("true"), "planted", { source: "web:example.org" });
  const { press, shows } = atTerminal(site, "review");
  await shows(/1\/7 Held: its source is untrusted.*It would replace: Fact true.*a approve/s);
  press("c", "a");
  await shows(/2\/7 Unconfirmed for 300 days.*source user:chat/s);
  expect((await memory.get("planted")).state).toBe("live");
  press("c", "r", "fact is fresh", "Enter", "e", "soon", "Enter");
  await shows("Not saved");
  press("e", "2099-01-31", "Enter", "f", "u");
  await shows("taken back");
  expect(agent.trash()).toEqual([]);
  press("s", "f", "n");
  await shows("That was the last one");
  press("q");
  await shows(/Saved 6 answers.*exit 0/s);
  expect((await memory.get("m1")).confirmed_at > inDays(-1)).toBe(true);
  expect((await memory.history("m2")).at(-1)).toMatchObject({ fact: "fact is fresh", source: "user:review" });
  expect((await memory.get("m3")).expires_at).toBe("2099-01-31 23:59:59");
  expect(agent.trash()).toEqual(["m5"]);
  expect((await memory.review()).items.map(({ id }) => id)).toEqual(["m6"]);
});

test("twenty keys finish the week's share, and one more key goes on", async () => {
  const site = await overdueSite(25);
  const { press, shows } = atTerminal(site, "review");
  await shows(/The backlog is 25 facts: 2 weeks at 20 a week.*1\/20/s);
  press(..."c".repeat(20), "m");
  await shows("21/25");
  press("C-c");
  await shows(/Saved 20 answers. The backlog is 5 facts.*exit 0/s);
  expect((await site.memtend("review")).stdout).toContain("This week's share is done");
  expect((await site.memtend("review", "--more", "--json")).json()).toHaveLength(5);
});

test("pasted text is never taken for answers, and stored text can't drive the terminal", async () => {
  const site = await overdueSite(2);
  site.agent.exec("UPDATE memory SET fact = char(27) || '[2J' || char(10) || 'forged'");
  const { press, paste, shows } = atTerminal(site, "review");
  await shows(/\\u\{1b\}\[2J\\nforged.*c confirm/s);
  paste("off\nfff");
  press("r");
  await shows("What is true now");
  paste("two\nlines");
  press("Enter", "q");
  await shows(/Saved 1 answer\..*exit 0/s);
  expect(site.agent.trash()).toEqual([]);
  expect((await site.memory.history("m1")).at(-1).fact).toBe("two lines");
});

test("forget asks first, and undo asks for the expiry that it needs", async () => {
  const site = await memorySite();
  site.agent.insert({ id: "trip", expires_at: inDays(-1) });
  const forget = atTerminal(site, "forget", "trip");
  await forget.shows("Forget 1 fact?");
  expect(site.agent.trash()).toEqual([]);
  forget.press("y");
  await forget.shows("exit 0");
  const undo = atTerminal({ ...site, dir: site.state }, "undo", "trip");
  await undo.shows("How long does it hold");
  undo.press("7d", "Enter");
  await undo.shows("exit 0");
  expect(site.agent.live()).toEqual(["trip"]);
});

test("a command that takes long shows progress, and clears it", async () => {
  const site = await memorySite({ ini: "[prune]\nlock_timeout = 2m" });
  site.agent.exec("BEGIN IMMEDIATE");
  const { shows, screen } = atTerminal(site, "add", "Uses Helix", "--subject", "editor", "--source", "user:chat");
  await shows("memtend add is working");
  site.agent.exec("COMMIT");
  await shows(/Uses Helix.*exit 0/s);
  expect(screen()).not.toContain("is working");
});
