import { type Context, createContext, Script } from "node:vm";
import { span } from "../text/figures.js";
import { PATTERN_TIMEOUT_MS } from "./limits.js";

export function compilePattern(pattern: string): RegExp {
  return new RegExp(pattern, "gm");
}

let guard: { script: Script; context: Context } | undefined;

/** Every match, one a line; of a pattern with groups, the first group that took part. */
export function matchesIn(text: string, pattern: string): string {
  const search = () => {
    const found: string[] = [];
    for (const [whole, ...groups] of text.matchAll(compilePattern(pattern))) {
      if (whole || groups.length > 0) found.push(groups.find((group) => group !== undefined) ?? whole);
    }
    return found.join("\n");
  };
  // Only a script's timeout can interrupt a regular expression that backtracks without end.
  guard ??= { script: new Script("search()"), context: createContext() };
  guard.context.search = search;
  try {
    return guard.script.runInContext(guard.context, { timeout: PATTERN_TIMEOUT_MS });
  } catch (error) {
    if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new Error(`the pattern did not finish within ${span(PATTERN_TIMEOUT_MS)}`);
  }
}
