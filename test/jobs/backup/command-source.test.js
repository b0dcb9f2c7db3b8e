import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createSite } from "../../support/site.js";

async function backUp(ini, prepare) {
  const site = createSite({ ini });
  site.agent.insert({ id: "office", fact: "The office is in Leeds" });
  prepare?.(site);
  const result = await site.memtend("backup", "--json");
  const { folder } = result.json().report;
  const manifest = JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));
  return { ...site, result, folder, manifest };
}

test("a command's output joins the dated folder and the manifest, byte for byte, and can be had back", async () => {
  const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, at) => at % 251));
  const server = createServer((request, response) => response.end(request.headers["api-key"] === "k$y#1" ? bytes : ""));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const command = `curl -fsS --noproxy '*' -H "api-key: $KEY" http://127.0.0.1:${server.address().port}/; mkdir "$1/more"; echo 2 > "$1/more/b"`;
  const site = await backUp("", ({ write }) => {
    write("env", "KEY=k$y#1\n");
    write("qdrant.sh", command);
    write(
      "memtend.ini",
      `state_dir = state\n[backup]\ndir = backups\nenv_file = env\n[store.agent]\npath = store/memory.db\n[store.qdrant]\nsnapshot = sh qdrant.sh "$1"\n`,
    );
  });
  expect(site.result).toExitWith(0);
  const sha256 = createHash("sha256").update(bytes).digest("hex");
  expect(site.manifest.stores.qdrant.files).toContainEqual({ name: "qdrant/stdout", bytes: bytes.length, sha256 });
  expect(site.manifest.stores.qdrant.files).toHaveLength(2);
  expect(statSync(join(site.folder, "qdrant/more/b")).mode & 0o077).toBe(0);
  for (const command of ["verify", "prune", "list"]) expect(await site.memtend(command)).toExitWith(0);
  expect(await site.memtend("restore", "--store", "qdrant", "--to", "out")).toExitWith(0);
  expect(readFileSync(join(site.dir, "out/qdrant/stdout")).equals(bytes)).toBe(true);
});

test.each([
  ["printf half && ls /absent", /ended with 2, saying ".*absent/],
  ["true", /produced nothing/],
  ['ln -s ../../memtend.ini "$MEMTEND_BACKUP/link"', /is a link/],
])("a command that fails (%s) fails the job, and the other stores are still backed up", async (command, cause) => {
  const { result, manifest } = await backUp(`[store.qdrant]\nsnapshot = ${command}`);
  expect(result).toExitWith(1);
  expect(result.stderr).toMatch(cause);
  expect([Object.keys(manifest.stores), Object.keys(manifest.missing)]).toEqual([["agent"], ["qdrant"]]);
});

test("a command that hangs is ended at the time limit", async () => {
  const { result } = await backUp("", ({ write }) =>
    write(
      "memtend.ini",
      "state_dir = state\n[backup]\ndir = backups\ntime_limit = 500ms\n[store.agent]\npath = store/memory.db\nsnapshot = sleep 600\n",
    ),
  );
  expect(result).toExitWith(1);
  expect(result.stderr).toContain("did not end within");
});

test("an erase can't change a command's output, and says where the text remains", async () => {
  const site = await backUp("snapshot = echo The office is in Leeds");
  expect(Object.keys(site.manifest.stores)).toEqual(["agent", "agent.snapshot"]);
  const erased = await site.memtend("erase", "office", "--yes");
  expect(erased).toExitWith(3);
  expect(erased.stdout).toContain("agent.snapshot/stdout");
  expect(await site.memtend("verify")).toExitWith(0);
});
