import { stamp } from "../base/time.js";
import { type Evidence, type FindingKind, type KeptTexts, WELL } from "./evidence.js";
import { firstDifference, lineLike, lineShowing, opening } from "./excerpts.js";
import { type Look, Seen, type Unread } from "./reader.js";

/**
 * - `agrees`: it shows the expected text or, where nothing is expected, is as it was.
 * - `noted`: nothing follows. This is the first look, it still shows nothing, or a person has approved the fact in
 *   spite of this evidence.
 */
export type Verdict = FindingKind | "agrees" | "noted";

export interface Judgement {
  verdict: Verdict;
  /** The very row that was passed in, if nothing about it has changed. */
  row: Evidence;
}

function revised(row: Evidence, changes: Partial<Evidence>): Evidence {
  for (const key in changes)
    if (row[key as keyof Evidence] !== changes[key as keyof Evidence]) return { ...row, ...changes };
  return row;
}

/** A finding that is already open keeps its date, and is not reported again. */
function opened(row: Evidence, finding: FindingKind): Partial<Evidence> {
  return row.finding === finding ? {} : { finding, since: stamp(), reported: 0 };
}

/** Compares one look at a fact's evidence with what is known of it. */
export function judge(row: Evidence, expect: string | null, look: Look, texts: KeptTexts): Judgement {
  if (!(look instanceof Seen)) return failed(row, look);
  return expect === null ? compare(row, look, texts) : test(row, expect, look);
}

function failed(row: Evidence, { cause, complaint }: Unread): Judgement {
  // An open mismatch or change says more than a failure does, and a run of failures that was settled stays so.
  const opens = row.failures === 0 && row.finding === null;
  const error = complaint ? `${cause}: ${complaint}` : cause;
  return {
    verdict: "unreadable",
    row: { ...row, failures: row.failures + 1, error, ...(opens && opened(row, "unreadable")) },
  };
}

function test(row: Evidence, expect: string, seen: Seen): Judgement {
  if (seen.shows(expect)) {
    const before = row.before_hash === seen.hash ? row.before : lineShowing(seen.masked, expect);
    return { verdict: "agrees", row: revised(row, { ...WELL, before_hash: seen.hash, before }) };
  }
  const same = row.now_hash === seen.hash;
  const now = same ? row.now : lineLike(seen.masked, row.before);
  const read = { now_hash: seen.hash, now, failures: 0, error: null };
  if (row.excused && same) return { verdict: "noted", row: revised(row, { ...WELL, ...read, excused: 1 }) };
  return { verdict: "mismatch", row: revised(row, { ...read, excused: 0, ...opened(row, "mismatch") }) };
}

function compare(row: Evidence, seen: Seen, texts: KeptTexts): Judgement {
  // A misspelt JSON path or pattern shows nothing for ever, which is no evidence that a fact holds.
  if (row.before_hash === seen.hash) return { verdict: seen.empty ? "noted" : "agrees", row: revised(row, WELL) };
  const kept = texts.add(seen.hash, seen.masked);
  if (row.before_hash === null) {
    return { verdict: "noted", row: { ...row, ...WELL, before_hash: seen.hash, before: opening(kept) } };
  }
  const earlier = texts.get(row.before_hash);
  const [before, now] = earlier === undefined ? [row.before, opening(kept)] : firstDifference(earlier, kept);
  return {
    verdict: "changed",
    row: revised(row, { before, now, now_hash: seen.hash, failures: 0, error: null, ...opened(row, "changed") }),
  };
}
