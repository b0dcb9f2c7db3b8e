import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../support/site.js";

/** From the top down, as in docs/architecture.md. A folder may import from its own line and those below. */
const layers = [
  ["bin"],
  ["cli", "mcp", "hook"],
  ["process"],
  ["index", "library"],
  ["install", "health", "discover", "connect"],
  ["jobs"],
  ["facts"],
  ["checks", "search"],
  ["stores"],
  ["backups"],
  ["mail", "systemd"],
  ["state"],
  ["config"],
  ["text"],
  ["base", "package-file"],
];

const partOf = (path) => path.split("/")[0].replace(/\.[jt]s$/, "");
const depthOf = (part) => layers.findIndex((layer) => layer.includes(part));

const imports = readdirSync(join(root, "src"), { recursive: true })
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) =>
    [...readFileSync(join(root, "src", file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(([, target]) => ({
      line: `${file} imports ${target}`,
      from: depthOf(partOf(file)),
      to: depthOf(partOf(join(dirname(file), target))),
    })),
  );

const breaking = (rule) => imports.filter(rule).map(({ line }) => line);

test("imports point down", () => {
  expect(imports.length).toBeGreaterThan(100);
  expect(breaking(({ from, to }) => from < 0 || to < from)).toEqual([]);
});

test("the library is the only door for the programs above it", () => {
  const door = depthOf("index");
  expect(breaking(({ from, to }) => from < door && to > door && to < depthOf("text"))).toEqual([]);
});
