import { usageError } from "../base/errors.js";

const filter = ["subject", "source", "state", "since", "before"];
const evidence = ["file", "probe", "jsonPath", "pattern", "expect"];
const expiry = ["ttl", "expires", "never"];
const common = ["store", "actor", "dryRun"];
const keys = {
  memory: [...common, "config", "db", "log", "onStoreError"],
  call: [...common, ...expiry, "evidence", "for", "consent", "limit", "budget", "more"],
  filter,
  target: [...filter, "ids"],
  fact: ["fact", "subject", "source", "id", "columns", ...expiry, ...evidence],
};

/** Passed over, a misspelt key would widen a filter, leave a fact without its expiry, or make a dry run real. */
export function checkedKeys<T>(kind: keyof typeof keys, given: T): T {
  if (typeof given !== "object" || given === null)
    throw usageError(`the ${kind} must be an object.`, `Its keys are: ${keys[kind].join(", ")}`);
  const unknown = Object.keys(given).find((key) => !keys[kind].includes(key));
  if (unknown === undefined) return given;
  throw usageError(`a ${kind} has no key "${unknown}".`, `Use any of: ${keys[kind].join(", ")}`);
}
