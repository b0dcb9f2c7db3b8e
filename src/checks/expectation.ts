/** A letter of a script that puts spaces between its words. */
const LETTER = String.raw`(?![\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}ー])[\p{L}\p{M}]`;

/** Text as it is compared: letter case, spacing and Unicode spelling make no difference. */
export function folded(text: string): string {
  return text
    .normalize("NFC")
    .toLowerCase()
    .replace(/\s{2,}|[^\S ]/g, " ");
}

let edges: Record<"letterFirst" | "letterLast" | "numberGoesOn", RegExp> | undefined;

/**
 * Whether `foldedText` has `expected` other than as part of a longer word or number. "15" is in "15.4" and "v15",
 * not in "115", "9.15" or "3fa15"; "npm" is not in "pnpm".
 */
export function shows(foldedText: string, expected: string): boolean {
  edges ??= {
    letterFirst: new RegExp(`^${LETTER}`, "u"),
    letterLast: new RegExp(`${LETTER}$`, "u"),
    numberGoesOn: /\d(\.|[a-z]*)$/,
  };
  const { letterFirst, letterLast, numberGoesOn } = edges;
  const wanted = folded(expected).trim();
  const left = /^\d/.test(wanted) ? numberGoesOn : letterFirst.test(wanted) ? letterLast : undefined;
  const right = /\d$/.test(wanted) ? /^\d/ : letterLast.test(wanted) ? letterFirst : undefined;
  for (let at = foldedText.indexOf(wanted); at >= 0; at = foldedText.indexOf(wanted, at + 1)) {
    const end = at + wanted.length;
    if (!left?.test(foldedText.slice(Math.max(0, at - 8), at)) && !right?.test(foldedText.slice(end, end + 2)))
      return true;
  }
  return false;
}
