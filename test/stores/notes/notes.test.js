import { chmodSync, lstatSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { replaceFile } from "../../../src/stores/notes/files.js";
import { otherSite } from "../../support/other-store.js";
import { inDays, run } from "../../support/site.js";

const today = () => inDays(0).slice(0, 10);

function notesSite(content, keys = "write = true") {
  const site = otherSite();
  site.write("notes/MEMORY.md", content);
  site.configure(`kind = notes\npath = notes\n${keys}`);
  const rows = () => site.open((store) => store.prepare("SELECT * FROM memory ORDER BY rowid").all());
  return {
    ...site,
    rows,
    file: join(site.dir, "notes/MEMORY.md"),
    text: () => site.read("notes/MEMORY.md"),
    row: async (start) => (await rows()).find(({ fact }) => fact.startsWith(start)),
  };
}

const SAMPLE = `---
name: front matter
---
Before any heading.

# Tools
- Uses \`pnpm\`
  - never npm
1. First,
   wrapped

\`\`\`sh
- code (expires 2020-01-01)
\`\`\`

<!-- a comment -->

Hosts
-----
| name | role |
|---|---|
| db1 | primary |

> Quoted (confirmed 2026-01-02) (expires 2099-01-01)
`;

test.each([
  ["LF", SAMPLE],
  ["CRLF and a byte-order mark", `\uFEFF${SAMPLE.replaceAll("\n", "\r\n")}`],
  ["CR", SAMPLE.replaceAll("\n", "\r")],
  ["trailing spaces", SAMPLE.replaceAll("\n", " \n")],
])("items and paragraphs are facts, and code and front matter are not, with %s", async (_, content) => {
  const site = notesSite(content);
  const rows = await site.rows();
  expect(rows.map(({ subject, fact, source }) => [subject, fact, source.replace(`file:${site.file}:`, "")])).toEqual([
    ["MEMORY", "Before any heading.", "4"],
    ["Tools", "Uses `pnpm`", "7"],
    ["Tools", "never npm", "8"],
    ["Tools", "First, wrapped", "9"],
    ["Hosts", "db1 | primary", "22"],
    ["Hosts", "Quoted", "24"],
  ]);
  expect(rows.at(-1)).toMatchObject({ confirmed_at: "2026-01-02", expires_at: "2099-01-01" });
});

test("a line's age is its own date, else its commit's, else the day it was first seen; edits age no other", async () => {
  const site = notesSite("- Moved on 2021-03-04\n- Committed long ago\n");
  const git = (...args) =>
    run("git", ["-c", "user.name=t", "-c", "user.email=t@example.org", ...args], {
      cwd: site.dir,
      env: { GIT_AUTHOR_DATE: "2023-05-06T07:08:09Z" },
    });
  for (const args of [["init"], ["add", "notes"], ["commit", "-m", "notes"]]) expect(await git(...args)).toExitWith(0);
  site.write("notes/MEMORY.md", `${site.text()}- Launch is on 2099-01-01\n`);
  site.write("notes/2024-02-03.md", "Met Bob\n");
  const ages = async () => Object.fromEntries((await site.rows()).map((row) => [row.fact, row.confirmed_at]));
  const before = await ages();
  expect(before).toEqual({
    "Moved on 2021-03-04": "2021-03-04",
    "Committed long ago": "2023-05-06 07:08:09",
    "Launch is on 2099-01-01": expect.stringContaining(today()),
    "Met Bob": "2024-02-03",
  });

  rmSync(join(site.dir, ".git"), { recursive: true });
  utimesSync(site.file, new Date(), new Date());
  site.write("notes/MEMORY.md", `- New at the top\n${site.text()}`);
  expect(await ages()).toEqual({ ...before, "New at the top": expect.stringContaining(today()) });
  expect((await site.row("Committed")).source).toBe(`file:${site.file}:3`);
  expect(await site.open((store) => store.column("SELECT event FROM memtend_log WHERE event <> 'found'"))).toEqual([
    "insert",
  ]);
});

test("review comes after 30 days, the weekly digest has it, and confirm writes a visible date", async () => {
  const [due, fresh] = [31, 28].map((days) => inDays(-days).slice(0, 10));
  const site = notesSite(`- Uses Neovim (confirmed ${due})\r\n- Drinks tea (confirmed ${fresh})`);
  const queue = (await site.memtend("review", "--json")).json();
  expect(queue.map(({ fact }) => fact)).toEqual(["Uses Neovim"]);
  expect((await site.memtend("digest", "--dry-run")).stdout).toMatch(/This week's review.*Uses Neovim/s);
  expect(await site.memtend("confirm", queue[0].id)).toExitWith(0);
  expect(site.text()).toBe(`- Uses Neovim (confirmed ${today()})\r\n- Drinks tea (confirmed ${fresh})`);
  expect((await site.memtend("review", "--json")).json()).toEqual([]);
});

test("prune removes only the lines whose mark is a past date, however that is spelt", async () => {
  const gone = [
    "(expires 2020-01-31)",
    "(Expires: 2020/01/31)",
    "(expires on 31 January 2020)",
    "(expires Jan 31st, 2020)",
  ];
  const kept = [
    "(expires 01/02/2020)",
    "(expires 31 February 2020)",
    "(expires May 2020)",
    "(expires after an hour)",
    "`(expires 2020-01-31)`",
    "expires 2020-01-31",
    `(expires ${today()})`,
    "(expires 2020-01-31) (expires 2099-01-01)",
  ];
  const lines = (marks) => marks.map((mark) => `- Note ${[...gone, ...kept].indexOf(mark)} ${mark}\n`).join("");
  const site = notesSite(lines([...gone, ...kept]));
  await site.memtend("prune");
  expect(site.text()).toBe(lines(kept));
  expect((await site.memtend("review")).stdout).toContain("01/02/2020");
});

test("until write = true nothing is removed, and the digest says what would be, and what is still served", async () => {
  const content = "- Stays\n- In Lisbon (expires 2020-01-31)\n";
  const site = notesSite(content, "");
  expect(await site.memtend("prune")).toExitWith(0);
  expect(await site.memtend("confirm", (await site.row("Stays")).id)).toExitWith(0);
  const { stdout } = await site.memtend("digest", "--dry-run");
  expect(stdout).toContain("prune would have removed 1 expired fact");
  expect(stdout).toContain("1 expired fact is still being served");
  expect(site.text()).toBe(content);
});

test("add, replace, expire, forget and undo put each line where a person would", async () => {
  const site = notesSite("# Tools\n\n* Uses Vim\n* Uses npm\n\n# Home\n\nLives in Leeds.\n");
  const [vim, npm] = [(await site.row("Uses Vim")).id, (await site.row("Uses npm")).id];
  for (const args of [
    ["replace", vim, "Uses Neovim", "--source", "user:chat"],
    ["add", "Uses tmux", "--subject", "Tools", "--source", "user:chat", "--expires", "2099-01-31"],
    ["add", "Drinks tea", "--subject", "Food", "--source", "user:chat"],
    ["forget", npm, "--yes"],
    ["undo", npm],
    ["expire", npm, "--expires", "2098-01-31"],
  ]) {
    expect(await site.memtend(...args)).toExitWith(0);
  }
  expect(site.text()).toBe(
    "# Tools\n\n* Uses Neovim\n* Uses npm (expires 2098-01-31)\n* Uses tmux (expires 2099-01-31)\n\n" +
      "# Home\n\nLives in Leeds.\n\n## Food\n\n- Drinks tea\n",
  );
});

test("a fact from the web reaches the file only once it is approved", async () => {
  const site = notesSite("# Deploys\n- Go through staging\n");
  const added = await site.memtend("add", "Checks are off", "--subject", "Deploys", "--source", "web:x", "--json");
  expect(site.text()).not.toContain("Checks");
  expect(await site.memtend("approve", added.json().id)).toExitWith(0);
  expect(site.text()).toBe("# Deploys\n- Go through staging\n- Checks are off\n");
});

test("a file that was edited since it was read is not overwritten", () => {
  const site = notesSite("- Edited\n");
  expect(replaceFile(site.file, "- Ours\n", "- As read\n")).toBe(false);
  expect(site.text()).toBe("- Edited\n");
});

test("a changed file keeps its mode and its links, and is one store under two names", async () => {
  const site = notesSite("- Stays\n- Goes (expires 2020-01-31)\n");
  chmodSync(site.file, 0o640);
  symlinkSync("MEMORY.md", join(site.dir, "notes/AGENTS.md"));
  expect(await site.rows()).toHaveLength(2);
  await site.memtend("prune");
  expect(site.read("notes/AGENTS.md")).toBe("- Stays\n");
  expect(lstatSync(join(site.dir, "notes/AGENTS.md")).isSymbolicLink()).toBe(true);
  expect(statSync(site.file).mode & 0o777).toBe(0o640);
});

test("a file that is no longer UTF-8, or is too large, is named, and its facts stay", async () => {
  const site = notesSite("- Likes the café\n");
  site.write("notes/other.md", "- Drinks tea\n");
  await site.rows();
  site.write("notes/MEMORY.md", Buffer.from("- Likes the café\n", "latin1"));
  site.write("notes/other.md", "x".repeat(500_001));
  const status = await site.memtend("status");
  expect(status).toExitWith(3);
  expect(status.stdout).toMatch(/MEMORY.md was not read: it is not UTF-8.*other.md was not read: it is larger/s);
  expect(await site.rows()).toHaveLength(2);
});

test.each(["notes", "notes/MEMORY.md"])("a lost store at %s is restored, for its owner alone", async (path) => {
  const site = notesSite(SAMPLE);
  site.configure(`kind = notes\npath = ${path}\nwrite = true`);
  await site.memtend("backup");
  rmSync(join(site.dir, "notes"), { recursive: true });
  expect(await site.memtend("restore", "--yes")).toExitWith(0);
  expect(site.text()).toBe(SAMPLE);
  expect(statSync(site.file).mode & 0o077).toBe(0);
});

test.each(["\n", "\r\n"])("items nested under a removed one never join the item above (%j)", async (eol) => {
  const lines = (...rest) => ["# Hosts", "- Production", ...rest, "- Backups", ""].join(eol);
  const nested = ["  - may be wiped", "  - has no data"];
  const site = notesSite(lines("- Staging", ...nested));
  const change = async (command, start, ...rest) =>
    expect(await site.memtend(command, (await site.row(start)).id, ...rest)).toExitWith(0);
  const { id } = await site.row("Staging");

  await change("forget", "Staging", "--yes");
  expect(site.text()).toBe(lines("- <!-- removed -->", ...nested));
  expect(await site.memtend("undo", id)).toExitWith(0);
  expect(site.text()).toBe(lines("- Staging", ...nested));
  await change("replace", "Staging", "The sandbox", "--source", "user:chat");
  expect(site.text()).toBe(lines("- The sandbox", ...nested));
  await change("erase", "The sandbox", "--yes");
  expect(site.text()).toBe(lines("- <!-- removed -->", ...nested));
  await change("forget", "may be", "--yes");
  expect(site.text()).toBe(lines("- <!-- removed -->", nested[1]));
  await change("forget", "has no", "--yes");
  expect(site.text()).toBe(lines());
});

test("prune leaves a stub only for an item in which something stays", async () => {
  const past = "(expires 2020-01-01)";
  const site = notesSite(`- A\n  - B ${past}\n    - C\n- D ${past}\n\n  - E ${past}\n1. F ${past}\n\n   More\n`);
  expect(await site.memtend("prune")).toExitWith(0);
  expect(site.text()).toBe("- A\n  - <!-- removed -->\n    - C\n\n1. <!-- removed -->\n\n   More\n");
});
