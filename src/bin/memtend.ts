#!/usr/bin/env node
import { codeOf } from "../base/errors.js";
import { main } from "../process/output.js";

main(async () => {
  // A reader such as `head` may leave early.
  process.stdout.on("error", (error) => {
    if (codeOf(error) !== "EPIPE") throw error;
  });
  const { parser } = await import("../cli/parser.js");
  await parser(process.argv.slice(2)).parseAsync();
  return undefined;
});
