import { join } from "node:path";
import { expect, test } from "vitest";
import { run, scratchFolder } from "../support/site.js";

test("the promises hold through any run of writes, corrections, plain SQL, days and prunes", async () => {
  const program = [process.execPath, join(import.meta.dirname, "model.mjs"), scratchFolder(), "1", "40"];
  const env = { FAKETIME_NO_CACHE: "1", FAKETIME_DONT_FAKE_MONOTONIC: "1" };
  expect(await run("faketime", ["-m", "-f", "+0d", ...program], { env })).toExitWith(0);
});
