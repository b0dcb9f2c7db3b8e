import { execFileSync } from "node:child_process";
import { existsSync, linkSync, readFileSync, rmSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { purgeEvidence } from "../../../src/checks/evidence.js";
import { loadConfig } from "../../../src/config/load.js";
import { LONG_AGO, watchedSite } from "../../support/watched.js";

const stateBytes = (site) => readFileSync(join(site.state, "state.db"), "latin1");

test("watches written by plain SQL are never read, so the store tells nothing about a file", async () => {
  const site = watchedSite("[probe.marker]\ncommand = touch ran");
  const file = site.write("app/secret.txt", "the colour is heliotrope");
  await site.watched("real", "Has a colour", "--file", file, "--expect", "colour");
  for (const id of ["right", "wrong", "probe"]) site.agent.insert({ id, confirmed_at: LONG_AGO });
  site.agent.insert({ id: "sourced", source: `file:${file}`, confirmed_at: LONG_AGO });
  site.agent.exec(`
    INSERT INTO memtend_watch (id, file, expect, seal) SELECT 'right', file, expect, seal FROM memtend_watch;
    INSERT INTO memtend_watch (id, file, expect, seal) VALUES ('wrong', '${file}', 'mauve', x'00');
    INSERT INTO memtend_watch (id, probe, seal) VALUES ('probe', 'marker', '');
    UPDATE memtend_watch SET expect = 'is' WHERE id = 'real'`);
  const head = site.agent.column("SELECT max(seq) FROM memtend_log");

  expect((await site.check()).findings.map(({ kind }) => kind)).toEqual(Array(4).fill("lapsed"));
  site.write("app/secret.txt", "the colour is vermilion");
  await site.check();
  expect(site.agent.column("SELECT max(seq) FROM memtend_log")).toEqual(head);
  expect(site.agent.db.serialize().toString("latin1")).not.toMatch(/heliotrope|vermilion/);
  expect(existsSync(join(site.dir, "ran"))).toBe(false);
});

test("a file that turns into something else is a failure, not a hang or a leak", async () => {
  const site = watchedSite();
  const outside = site.write("app-private/key", "15 heliotrope");
  const swaps = {
    fifo: [(path) => execFileSync("mkfifo", [path]), "not a regular file"],
    huge: [(path) => truncateSync(site.write("app/huge", "15") && path, 2 ** 31), "larger than 16 MB"],
    link: [(path) => symlinkSync(outside, path), "outside `roots`"],
    loop: [(path) => symlinkSync(path, path), "ELOOP"],
    store: [(path) => linkSync(site.path, path), "is a store"],
    utf16: [() => site.write("app/utf16", Buffer.from("15", "utf16le")), "not UTF-8"],
  };
  for (const [name, [swap]] of Object.entries(swaps)) {
    const path = site.write(`app/${name}`, "15");
    await site.watched(name, `Version ${name}`, "--file", path, "--expect", "15");
    rmSync(path);
    swap(path);
  }
  const { findings, confirmed } = await site.check();
  expect(findings).toMatchObject(
    Object.entries(swaps).map(([id, [, cause]]) => ({ id, error: expect.stringContaining(cause) })),
  );
  expect([confirmed, site.agent.live().length]).toEqual([0, 6]);
  expect(stateBytes(site)).not.toContain("heliotrope");
});

test("memtend's own files are not evidence, even under a root", async () => {
  const site = watchedSite();
  site.configure("[check]\nroots = .");
  for (const path of ["store/memory.db", "store/memory.db-shm", "state/state.db", "memtend.ini"])
    site.agent.insert({ source: `file:${path}` });
  expect(await site.check()).toMatchObject({ code: 0, watched: 0 });
});

test("a pattern narrows the evidence, and one that backtracks without end fails alone", async () => {
  const site = watchedSite();
  site.write("app/Dockerfile", "FROM node:20\nEXPOSE 22\naaa");
  await site.watched(
    "node",
    "Runs Node 20",
    "--file",
    "Dockerfile",
    "--pattern",
    "^FROM node:(\\S+)$",
    "--expect",
    "20",
  );
  await site.watched("slow", "Slow", "--file", "Dockerfile", "--pattern", "^(a+)+$");
  site.write("app/Dockerfile", `FROM node:22\r\nEXPOSE 20\r\n${"a".repeat(60)}!`);
  expect((await site.check()).findings).toMatchObject([
    { id: "node", kind: "mismatch", before: "20", now: "22" },
    { id: "slow", kind: "unreadable", error: "the pattern did not finish within 1 s" },
  ]);
});

test("credentials in evidence are masked before they are kept, and erasing leaves none of it", async () => {
  const site = watchedSite();
  site.write("app/.env", "URL=postgres://app:Tr0ub4dor3@heliotrope/db");
  await site.watched("db", "The database is on one host", "--file", ".env");
  await site.watched("other", "Another", "--file", ".env", "--expect", "postgres");
  site.write("app/.env", "URL=postgres://app:Tr0ub4dor3@vermilion/db");
  const result = await site.check();
  expect(result.findings[0].now).toContain("vermilion");
  expect(result.stdout + stateBytes(site)).not.toContain("Tr0ub4dor");

  purgeEvidence(loadConfig({ config: site.config }), {
    store: "agent",
    ids: ["db"],
    matches: (text) => text.includes("vermilion"),
  });
  expect(stateBytes(site)).not.toMatch(/heliotrope|vermilion/);
});
