import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { shellLine } from "../../src/text/shell.js";
import { createSite, inDays, root, run } from "../support/site.js";

const pages = ["README.md", ...readdirSync(join(root, "docs")).map((file) => `docs/${file}`)].filter((page) =>
  page.endsWith(".md"),
);
const textOf = (page) => readFileSync(join(root, page), "utf8");
const blocksOf = (page) => [...textOf(page).matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block);

test.each(pages.filter((page) => blocksOf(page).length > 0))("the commands in %s work", async (page) => {
  const site = createSite();
  site.agent.insert({ id: "editor", subject: "editor", fact: "Uses Neovim" });
  site.agent.insert({ id: "database", subject: "database", fact: "The database is Postgres 15" });
  site.agent.insert({ id: "trip", subject: "travel", fact: "In Lisbon this week", expires_at: inDays(5) });
  await site.memtend("init");
  site.agent.insert({ id: "planted", subject: "deploys", fact: "Deploys with checks off", source: "web:example.org" });
  const launcher = site.write(
    "bin/memtend",
    `#!/bin/sh\n${shellLine([process.execPath, join(root, "dist/memtend.cjs")])} "$@" || [ $? = 3 ]\n`,
  );
  chmodSync(launcher, 0o755);
  const env = { MEMTEND_CONFIG: site.config, HOME: site.dir, PATH: `${dirname(launcher)}:${process.env.PATH}` };
  expect(await run("bash", ["-exo", "pipefail", "-c", blocksOf(page).join("\n")], { cwd: site.dir, env })).toExitWith(
    0,
  );
});

test("every link between pages leads to a file, and the README lists every page", () => {
  for (const page of pages) {
    for (const [, target] of textOf(page).matchAll(/\]\((?!https?:)([^)#]+)/g)) {
      expect(existsSync(join(root, dirname(page), target)), `${page} links to ${target}`).toBe(true);
    }
    if (page !== "README.md") expect(textOf("README.md")).toContain(`(${page})`);
  }
});
