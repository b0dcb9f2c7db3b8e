/** "(confirmed 2026-05-02)" or "(expires 2026-06-01)" in a note. Offsets include the spaces before it. */
export interface Marker {
  word: "confirmed" | "expires";
  /** One that the rules can't read is named in review, and removes nothing. */
  date: string;
  start: number;
  end: number;
}

// Code spans come first, so that a marker quoted in one is passed over.
const MARKER = /(`{1,3})[^`]{1,2000}\1|\((confirmed|expires)(?::\s?|\s)\s{0,9}(?:on\s)?([^()]{4,40})\)/gi;

export function findMarkers(text: string): Marker[] {
  if (!text.includes("(")) return [];
  return [...text.matchAll(MARKER)].flatMap(({ 0: whole, 2: word, 3: date, index }) => {
    // Without a year it is prose, as in "a token (expires after an hour)".
    if (!word || !date || !/^(\d|[a-z]+\.?\s\d)/i.test(date) || !/\b(19|20)\d\d(?!\d)/.test(date)) return [];
    let start = index;
    while (text[start - 1] === " " || text[start - 1] === "\t") start--;
    return [
      { word: word.toLowerCase() as Marker["word"], date: inDigits(date.trim()), start, end: index + whole.length },
    ];
  });
}

const MONTHS = "january february march april may june july august september october november december".split(" ");

/** "1 March 2026" and "Mar 1st, 2026" can mean only one day. Any other spelling is left to the rules. */
function inDigits(date: string): string {
  const [, before, name = "", after, year] =
    /^(?:(\d\d?)(?:st|nd|rd|th)?\s)?([a-z]{3,9})\.?(?:\s(\d\d?)(?:st|nd|rd|th)?)?,?\s(\d{4})$/i.exec(date) ?? [];
  const month = MONTHS.findIndex((each) => each.startsWith(name.toLowerCase())) + 1;
  if (!year || month === 0 || !before === !after) return date;
  return [year, month, before ?? after].map((part) => String(part).padStart(2, "0")).join("-");
}

export function withoutMarkers(text: string, markers: Marker[]): string {
  return markers.reduceRight((rest, { start, end }) => rest.slice(0, start) + rest.slice(end), text);
}

/** The marker for a date of the mirror's. A bare date is true through the end of its UTC day. */
export function markerText(word: Marker["word"], date: string): string {
  if (word === "confirmed") return `(confirmed ${date.slice(0, 10)})`;
  return `(expires ${date.replace(/ 23:59:59$/, "").replace(/ (\d\d:\d\d:\d\d)$/, " $1 UTC")})`;
}

/** The latest date in a text that is not in the future: "launch on 2031-01-01" says nothing about a note's age. */
export function pastDate(text: string): string | undefined {
  const today = new Date().toJSON().slice(0, 10);
  return [...text.matchAll(/(?<![\d.-])((?:19|20)\d\d)([-/])(\d\d)\2(\d\d)(?!\d)/g)]
    .map(([, year, , month, day]) => `${year}-${month}-${day}`)
    .filter((date) => date <= today && new Date(date).toJSON()?.startsWith(date))
    .sort()
    .at(-1);
}
