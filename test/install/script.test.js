// install.sh on a machine without Node, against a mirror on loopback.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { installSite } from "../support/install.js";
import { root, run } from "../support/site.js";

const TOOLS = "sh dirname mktemp rm sort id curl uname sed grep sha256sum tar gzip mkdir cp ln chmod ldd getent";

async function installFromMirror(site, tamper = (archive) => archive) {
  const build = `node-v24.0.0-linux-${process.arch}`;
  const node = `#!/bin/sh\n: > "$HOME/ran"\nexec '${process.execPath}' "$@"\n`;
  chmodSync(site.write(`mirror/${build}/bin/node`, node), 0o755);
  const archive = execFileSync("tar", ["-cz", "-C", join(site.dir, "mirror"), build]);
  const sums = `${createHash("sha256").update(archive).digest("hex")}  ${build}.tar.gz\n`;
  const files = { "/latest-v24.x/SHASUMS256.txt": sums, [`/latest-v24.x/${build}.tar.gz`]: tamper(archive) };
  const mirror = createServer(({ url }, response) => response.writeHead(url in files ? 200 : 404).end(files[url]));
  await once(mirror.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => mirror.close());

  const PATH = join(site.dir, "tools");
  mkdirSync(PATH);
  for (const tool of TOOLS.split(" ")) {
    symlinkSync(execFileSync("which", [tool], { encoding: "utf8" }).trim(), join(PATH, tool));
  }
  const env = { ...site.env, PATH, MEMTEND_NODE_MIRROR: `http://127.0.0.1:${mirror.address().port}`, no_proxy: "*" };
  return run(join(root, "install.sh"), ["--root", "image", "--db", site.path], { cwd: site.dir, env });
}

test("it fetches the official build, and installs a checkout with it", async () => {
  const site = installSite();
  expect(await installFromMirror(site)).toExitWith(0);
  expect(existsSync(join(site.dir, "ran"))).toBe(true);
  const launcher = join(site.dir, "image/opt/memtend/current/bin/memtend");
  expect(await run(launcher, ["--db", site.path, "prune"], { env: site.env })).toExitWith(0);
  expect(site.agent.trash()).toEqual(["trip"]);
});

test("a build that fails its checksum is never run", async () => {
  const site = installSite();
  const result = await installFromMirror(site, (archive) => Buffer.concat([archive, Buffer.alloc(512)]));
  expect(result).toExitWith(1);
  expect(result.stderr).toContain("does not match its checksum");
  expect(["ran", "image"].filter((name) => existsSync(join(site.dir, name)))).toEqual([]);
});
