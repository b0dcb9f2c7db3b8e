import { type Context, createContext, Script } from "node:vm";
import { span } from "../text/figures.js";
import { PATTERN_TIMEOUT_MS } from "./limits.js";

export function compilePattern(pattern: string): RegExp {
  return new RegExp(pattern, "gm");
}

let guard: { script: Script; context: Context } | undefined;
let guarded = false;

/** Only a script's timeout can interrupt a regular expression that backtracks without end. False if it had to. */
function within(timeout: number, work: () => void): boolean {
  guard ??= { script: new Script("work()"), context: createContext() };
  guard.context.work = work;
  guarded = true;
  try {
    guard.script.runInContext(guard.context, { timeout });
    return true;
  } catch (error) {
    if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    return false;
  } finally {
    guarded = false;
  }
}

/** A timeout costs a thread, so many searches share one. `searches` may be cut off anywhere, with nothing unwound. */
export function searchTogether(searches: () => void): void {
  within(PATTERN_TIMEOUT_MS / 10, searches);
}

/** Every match, one a line; of a pattern with groups, the first group that took part. */
export function matchesIn(text: string, pattern: string): string {
  const found: string[] = [];
  const search = () => {
    for (const [whole, ...groups] of text.matchAll(compilePattern(pattern))) {
      if (whole || groups.length > 0) found.push(groups.find((group) => group !== undefined) ?? whole);
    }
  };
  if (guarded) search();
  else if (!within(PATTERN_TIMEOUT_MS, search))
    throw new Error(`the pattern did not finish within ${span(PATTERN_TIMEOUT_MS)}`);
  return found.join("\n");
}
