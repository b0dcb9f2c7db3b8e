import { usageError } from "../../base/errors.js";
import { type Expiry, type Filter, factStates, isFiltered, type Selection } from "../../index.js";

const text = { type: "string", requiresArg: true } as const;

export const filterOptions = {
  subject: { ...text, describe: "Only facts with this subject, in any letter case; * matches anything" },
  source: { ...text, describe: "Only facts from this source, in any letter case; * matches anything" },
  state: { ...text, choices: [...factStates, "all"], describe: "Only facts in this state" },
  since: { ...text, describe: "Only facts created since this date (2030-01-31), or within this time (2d)" },
  before: { ...text, describe: "Only facts created before this date, or longer ago than this" },
} as const;

export const expiryOptions = {
  ttl: { ...text, describe: "How long the fact stays true, such as 12h or 7d" },
  expires: { ...text, describe: "Its last day (2030-01-31, UTC), or the time that it ends" },
  never: { type: "boolean", describe: "It has no end date" },
} as const;

export function filterOf({ subject, source, state, since, before }: Filter): Filter {
  return { subject, source, state, since, before };
}

/** For a command whose usage ends in `[ids..]`. */
export function selectionOf(args: Filter & { ids?: unknown }): Selection {
  const ids = [args.ids ?? []].flat().map(String);
  if (ids.length === 0 && !isFiltered(args)) {
    throw usageError("no fact was named.", "Give ids, or a filter such as --subject or --source. See: memtend list");
  }
  return { ...filterOf(args), ids: ids.length > 0 ? ids : undefined };
}

export const EXPIRY_QUESTION = "How long does it hold (7d, 2030-01-31 or never)?";

/** An answer to {@link EXPIRY_QUESTION}. */
export function typedExpiry(answer: string): Expiry {
  const typed = answer.trim();
  if (/^never$/i.test(typed)) return { never: true };
  return /[-/]/.test(typed) ? { expires: typed } : { ttl: typed };
}
