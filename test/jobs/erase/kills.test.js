import { expect, test } from "vitest";
import { erase, prune } from "../../../src/index.js";
import { killAtSeededPoints } from "../../support/kill.js";
import { adoptedSite, factsIn, freeze, grep, integrityOf, startCall } from "../../support/recovery.js";

test("killed at 100 points, an erase harms nothing else, and the next erase or prune ends it", {
  timeout: 900_000,
}, async () => {
  const site = await adoptedSite();
  site.agent.insert({ id: "gate", fact: "The gate code is kept under quokkamarker" });
  site.agent.insert({ id: "earlier", fact: "It was under the quokka statue", superseded_by: "gate" });
  await site.start("digest");
  await site.memtend("recall", "gate");
  for (let n = 0; n < 3; n++) {
    site.agent.insert();
    await site.backUp();
  }
  const others = () => factsIn(site.path).filter(({ id }) => id.startsWith("m"));
  const kept = others();
  const request = { matching: "quokkamarker" };
  let round = 0;
  await killAtSeededPoints({
    arrange: freeze(site),
    start: () => startCall(site, "erase", request),
    async check() {
      expect([integrityOf(site.path), others(), await site.faults()]).toEqual(["ok", kept, []]);
      const begun = factsIn(site.path).length === kept.length;
      const { exitCode } = await (begun && round++ % 2 ? prune(site.loaded()) : erase(site.loaded(), request));
      expect([exitCode, await grep(site, "quokka"), factsIn(site.path), await site.faults()]).toEqual([
        0,
        [],
        kept,
        [],
      ]);
    },
  });
  expect(round).toBeGreaterThan(10);
});
