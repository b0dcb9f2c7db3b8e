import { folded, shows } from "./expectation.js";

const WIDTH = 160;

/** The part of a line around position `at`. */
function clip(line: string, at = 0): string {
  const start = line.length <= WIDTH ? 0 : Math.max(0, at - WIDTH / 4);
  const part = line.slice(start, start + WIDTH).trim();
  return `${start > 0 ? "…" : ""}${part}${start + WIDTH < line.length ? "…" : ""}`;
}

function sharedStart(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

export function opening(text: string): string {
  return clip(text.slice(0, 4 * WIDTH).replace(/\s+/g, " "));
}

/** The line of `text` that has the expected text. */
export function lineShowing(text: string, expected: string): string {
  const wanted = folded(expected).trim();
  const literal = new RegExp(
    wanted.replace(/[^\w\s]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`),
    "gi",
  );
  for (let match = literal.exec(text); match; match = literal.exec(text)) {
    const start = text.lastIndexOf("\n", match.index) + 1;
    const end = `${text}\n`.indexOf("\n", match.index);
    const line = text.slice(start, end);
    if (shows(folded(line), expected)) return clip(line, match.index - start);
    literal.lastIndex = end;
  }
  return opening(text);
}

/** The line of `text` that has taken the place of `before`: the one that starts most like it. */
export function lineLike(text: string, before: string | null): string {
  let best = { line: "", shared: 2 };
  for (const line of before === null || text.length <= WIDTH / 2 ? [] : text.split("\n")) {
    const shared = sharedStart(line.trim(), before as string);
    if (shared > best.shared) best = { line: line.trim(), shared };
  }
  return best.line ? clip(best.line, best.shared) : opening(text);
}

/** The first line in which two texts differ, as each has it. */
export function firstDifference(before: string, now: string): [before: string, now: string] {
  const at = sharedStart(before, now);
  if (at === before.length && at === now.length) {
    return [opening(before), "(changed in a credential, or further on than memtend keeps)"];
  }
  const appended = [before[at], now[at]].every((char) => char === undefined || char === "\n");
  const start = appended ? at + 1 : before.slice(0, at).lastIndexOf("\n") + 1;
  const line = (text: string) => clip(/\S.*/.exec(text.slice(start))?.[0] ?? "", at - start);
  return [line(before), line(now)];
}
