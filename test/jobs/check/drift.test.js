import { readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { connectClient } from "../../support/mcp.js";
import { inDays } from "../../support/site.js";
import { endpoint, watchedSite } from "../../support/watched.js";

test("after one check no reader is served a fact that has drifted, and the digest says why", async () => {
  let version = "15.4";
  const { url, requests } = await endpoint((_, response) => response.end(JSON.stringify({ version, region: "eu" })));
  const site = watchedSite(`[probe.database]\nurl = ${url}/status`);
  const manifest = (packageManager) =>
    site.write("app/package.json", JSON.stringify({ type: "module", packageManager }, null, 2));
  manifest("npm@10.8.2");
  await site.watched(
    "manager",
    "The app uses npm",
    "--file",
    "app/package.json",
    "--json-path",
    "packageManager",
    "--expect",
    "npm",
  );
  await site.watched("modules", "The app is ESM", "--file", "app/package.json", "--json-path", "type");
  await site.watched(
    "postgres",
    "The app runs on Postgres 15",
    "--probe",
    "database",
    "--json-path",
    "version",
    "--expect",
    "15",
  );
  await site.watched("region", "The app is hosted in Europe", "--probe", "database", "--expect", "eu");

  const { call } = await connectClient(site);
  const hook = (event) =>
    site.memtend("hook", { input: JSON.stringify({ hook_event_name: event, prompt: "the app" }) });
  const served = async () => {
    const programs = [
      site.memtend("list"),
      site.memtend("recall", "app"),
      site.memtend("prompt"),
      hook("SessionStart"),
      hook("UserPromptSubmit"),
    ];
    return [
      site.agent.column("SELECT fact FROM live_memory").join(),
      JSON.stringify(await call("recall", { query: "app" })),
      ...(await Promise.all(programs)).map(({ stdout }) => stdout),
    ].map((text) => ["uses npm", "is ESM", "Postgres 15", "in Europe"].filter((part) => text.includes(part)));
  };
  expect(await served()).toEqual(Array(7).fill(["uses npm", "is ESM", "Postgres 15", "in Europe"]));

  manifest("pnpm@9.1.0");
  version = "16.15";
  requests.length = 0;
  expect(await site.start("check")).toExitWith(3);

  expect(await served()).toEqual(Array(7).fill(["is ESM", "in Europe"]));
  expect([site.confirmed(), requests]).toEqual([["modules", "region"], ["/status"]]);
  for (const words of [["digest", "--dry-run"], ["review"]]) {
    const { stdout } = await site.memtend(...words);
    for (const seen of ["npm@10.8.2", "pnpm@9.1.0", "15.4", "16.15"]) expect(stdout).toContain(seen);
  }
});

test("watches come back with a backup, on a machine that has lost its state too", async () => {
  const site = watchedSite();
  site.write("app/version", "15.4");
  await site.watched("expecting", "Runs 15", "--file", "version", "--expect", "15");
  await site.watched("comparing", "Runs what the file says", "--file", "version");
  expect(await site.memtend("backup")).toExitWith(0);
  site.agent.exec("DELETE FROM memory; DELETE FROM memtend_watch");
  rmSync(site.state, { recursive: true });
  expect(await site.memtend("restore", "--yes")).toExitWith(0);
  expect(await site.check()).toMatchObject({ confirmed: 1, findings: [{ id: "comparing", kind: "changed" }] });
});

test("a notes file gets a check's date before review is due, not every night", async () => {
  const site = watchedSite();
  const text = "# Tools\n- Uses pnpm\n- Likes tea\n";
  const notes = site.write("app/CLAUDE.md", text);
  site.configure("[store.notes]\nkind = notes\npath = app/CLAUDE.md\nwrite = true\n[check]\nroots = app");
  site.write("app/manager", "pnpm");
  const inNotes = (...words) => site.memtend(...words, "--store", "notes", "--json");
  const { id } = (await inNotes("list")).json().find(({ fact }) => fact === "Uses pnpm");
  expect(await inNotes("watch", id, "--file", "manager", "--expect", "pnpm")).toExitWith(0);
  const night = async (days) => {
    expect(await site.memtend("check", "--store", "notes", { days })).toExitWith(0);
    return readFileSync(notes, "utf8");
  };
  expect(await night(1)).toBe(text);
  const dated = await night(20);
  expect(dated).toBe(text.replace("pnpm", `pnpm (confirmed ${inDays(20).slice(0, 10)})`));
  expect(await night(21)).toBe(dated);
});
