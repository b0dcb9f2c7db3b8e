import { json } from "node:stream/consumers";
import { explain } from "../base/errors.js";
import { type Config, installSteps } from "../index.js";
import { main } from "../process/output.js";

main(async () => {
  const { step, config } = (await json(process.stdin)) as { step: keyof typeof installSteps; config: Config };
  const answer = await installSteps[step](config).then(
    (result) => ({ result }),
    (error: unknown) => {
      const { message, next, exitCode } = explain(error, "use the store");
      return { failure: { message, next, exitCode } };
    },
  );
  process.stdout.write(JSON.stringify(answer));
  return undefined;
});
