import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { restore } from "../../../src/index.js";
import { killAtSeededPoints } from "../../support/kill.js";
import { adoptedSite, factsIn, freeze, idsIn, integrityOf, startCall } from "../../support/recovery.js";

/** A store that has lost, changed and gained facts since its backup. */
async function changedSite() {
  const before = (agent) => {
    for (let n = 0; n < 1500; n++) agent.insert();
  };
  const site = await adoptedSite({ before });
  const textOf = () => JSON.stringify(factsIn(site.path));
  await site.backUp();
  const backedUp = textOf();
  site.agent.exec("DELETE FROM memory WHERE rowid % 5 = 0; UPDATE memory SET subject = 'moved' WHERE rowid % 5 = 1");
  site.agent.insert({ id: "since" });
  return { site, textOf, backedUp, present: textOf() };
}

test("killed at 100 points, a restore leaves the old store or the new, and ends when run again", {
  timeout: 900_000,
}, async () => {
  const { site, textOf, backedUp, present } = await changedSite();
  await killAtSeededPoints({
    arrange: freeze(site),
    start: () => startCall(site, "restore"),
    async check() {
      expect([integrityOf(site.path), [present, backedUp].includes(textOf())]).toEqual(["ok", true]);
      expect(await site.faults()).toEqual([]);
      await restore(site.loaded());
      expect([textOf() === backedUp, idsIn(site.path, "memtend_trash")]).toEqual([true, ["since"]]);
      expect(readdirSync(join(site.state, "restore"))).toEqual([]);
    },
  });
});

test("killed at 25 points of replacing a damaged file, it keeps that file, and ends when run again", {
  timeout: 900_000,
}, async () => {
  const { site, textOf, backedUp } = await changedSite();
  site.agent.db.close();
  const damaged = readFileSync(site.path).fill(0, 0, 16);
  writeFileSync(site.path, damaged);
  await killAtSeededPoints({
    points: 25,
    arrange: freeze(site),
    start: () => startCall(site, "restore"),
    async check() {
      await restore(site.loaded());
      expect([integrityOf(site.path), textOf() === backedUp]).toEqual(["ok", true]);
      const aside = readdirSync(dirname(site.path)).find((name) => name.includes(".damaged-"));
      expect(readFileSync(join(dirname(site.path), aside)).equals(damaged)).toBe(true);
      expect(existsSync(`${site.path}.restoring`)).toBe(false);
    },
  });
});
