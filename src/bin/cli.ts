import { codeOf } from "../base/errors.js";
import { parser } from "../cli/parser.js";
import { main } from "../process/output.js";

main(async () => {
  // A reader such as `head` may leave early.
  process.stdout.on("error", (error) => {
    if (codeOf(error) !== "EPIPE") throw error;
  });
  await parser(process.argv.slice(2)).parseAsync();
  return undefined;
});
