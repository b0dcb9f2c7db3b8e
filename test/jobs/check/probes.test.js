import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endpoint, watchedSite } from "../../support/watched.js";

function running(pidFile) {
  const status = `/proc/${readFileSync(pidFile, "utf8").trim()}/status`;
  return existsSync(status) && !/State:\s+Z/.test(readFileSync(status, "utf8"));
}

/** Watches one fact for each probe, while the probes still answer "15". */
async function probedSite(probes) {
  const sections = (body) =>
    Object.entries(probes)
      .map(([name, lines]) => `[probe.${name}]\n${body ?? lines}`)
      .join("\n");
  const site = watchedSite(sections("command = echo 15"));
  for (const name of Object.keys(probes)) await site.watched(name, "It is 15", "--probe", name, "--expect", "15");
  site.configure(sections());
  return site;
}

const errors = ({ findings }) => Object.fromEntries(findings.map(({ id, error }) => [id, error]));

test("a probe runs once however many facts use it, and fact text never reaches its shell", async () => {
  const site = await probedSite({ version: "command = echo run >> runs; env >> runs; echo 15.4" });
  await site.watched("odd", "$(touch owned); `touch owned`", "--probe", "version", "--expect", "$(touch owned)");
  site.write("runs", "");
  expect(await site.check()).toMatchObject({ confirmed: 1, held: ["odd"] });
  const runs = readFileSync(join(site.dir, "runs"), "utf8");
  expect(runs.match(/^run$/gm)).toHaveLength(1);
  expect(runs).not.toContain("touch owned");
  expect(existsSync(join(site.dir, "owned"))).toBe(false);
});

test("a command is capped in time and size, and leaves no child behind", async () => {
  const site = await probedSite({
    failing: "command = echo 15; echo 'no route to postgres://me:Tr0ub4dor3@db' >&2; exit 4",
    flood: "command = yes 15",
    hanging: "command = trap '' TERM; sleep 60 & echo $! > hanging.pid; wait\ntimeout = 1s",
    parent: "command = sleep 60 & echo $! > parent.pid; echo 15",
  });
  const result = await site.check();
  expect(errors(result)).toEqual({
    failing: expect.stringMatching(/^it exited with 4: no route to .*\[masked\]/),
    flood: "it gave more than 16 MB",
    hanging: "it did not finish within 1 s",
  });
  expect(result.stderr).not.toContain("no route");
  expect([site.confirmed(), site.agent.live().length]).toEqual([["parent"], 4]);
  for (const name of ["hanging", "parent"]) await expect.poll(() => running(join(site.dir, `${name}.pid`))).toBe(false);
});

test("a probe does not outlive a check that is killed", async () => {
  const site = await probedSite({ slow: "command = sleep 60 & echo $! > pid.new; mv pid.new pid; wait\ntimeout = 1m" });
  const job = site.start("check");
  await expect.poll(() => existsSync(join(site.dir, "pid")), { timeout: 30_000 }).toBe(true);
  job.child.kill("SIGKILL");
  await job;
  await expect.poll(() => running(join(site.dir, "pid"))).toBe(false);
});

test("a URL is followed only within its own origin, and is capped in time", async () => {
  const other = await endpoint((_, response) => response.end("15"));
  const { url } = await endpoint((request, response) => {
    const location = { "/moved": "/version", "/away": other.url, "/loop": "/loop" }[request.url];
    if (location) response.writeHead(302, { location }).end();
    else if (request.url === "/trickle") response.write("15");
    else if (request.url === "/broken") response.writeHead(503).end("15");
    else response.end(request.headers.authorization === `Basic ${btoa("me:p@ss")}` ? "15.4" : "who?");
  });
  const site = await probedSite({
    away: `url = ${url}/away`,
    broken: `url = ${url}/broken`,
    loop: `url = ${url}/loop`,
    moved: `url = ${url.replace("//", "//me:p%40ss@")}/moved`,
    trickle: `url = ${url}/trickle\ntimeout = 1s`,
  });
  expect(errors(await site.check())).toEqual({
    away: "it redirects to another server",
    broken: "it answered HTTP 503",
    loop: "it redirects more than 5 times",
    trickle: "it did not finish within 1 s",
  });
  expect([site.confirmed(), other.requests]).toEqual([["moved"], []]);
});

test("a probe needs a command or a URL, and one that has left the config is a failure", async () => {
  const site = await probedSite({ gone: "timeout = 1s" });
  const refused = await site.memtend("check");
  expect(refused).toExitWith(2);
  expect(refused.stderr).toContain("[probe.gone] must have a `command` or a `url`");
  site.configure("");
  expect(errors(await site.check())).toEqual({ gone: "the config has no [probe.gone]" });
});
