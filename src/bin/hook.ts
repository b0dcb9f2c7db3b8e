import { parseArgs } from "node:util";
import { messageOf, usageError } from "../base/errors.js";
import { answerHook } from "../hook/answer.js";

process.umask(0o077);
const text = { type: "string" } as const;

answerHook(() => {
  try {
    const options = { config: text, db: text, store: text, budget: text, json: { type: "boolean" } } as const;
    return parseArgs({ options, allowPositionals: true }).values;
  } catch (error) {
    throw usageError(`${messageOf(error)}.`, "See: memtend hook --help");
  }
});
