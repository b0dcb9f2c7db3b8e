import { openDatabase, type Statement } from "../base/database.js";

/** Text that plain SQL wrote past the size of a fact is not searched. */
const MAX_CHARS = 65_536;
const MAX_WORD_CHARS = 64;
const MAX_REMEMBERED_STEMS = 100_000;

/** A stretch of text between breaks. In a script that doesn't mark where words end, it may hold many. */
export interface Run {
  text: string;
  unbroken: boolean;
}

let unicode: { accents: RegExp; runs: RegExp; standsAlone: RegExp } | undefined;

/** Built on first need: Unicode classes take milliseconds to compile. */
function patterns() {
  if (unicode) return unicode;
  const southeastAsian = String.raw`[\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3]`;
  const scripts = [String.raw`\p{sc=Han}`, "[ぁ-ゖ]", "[ァ-ヺー]", "[가-힣]", southeastAsian];
  const unbroken = scripts.map((script) => `${script}+`).join("|");
  const spaced = String.raw`(?:(?!${scripts.join("|")})[\p{L}\p{N}\p{M}])+`;
  unicode = {
    // Marks that writers add or leave out at will. The vowel signs of Indic scripts are part of the word.
    accents: /[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0655\u0670\u093c\p{DI}]/gu,
    runs: new RegExp(String.raw`(${unbroken})|${spaced}|(?![\0-\xff])\p{Extended_Pictographic}`, "gu"),
    standsAlone: /^[\p{sc=Han}가-힣]/u,
  };
  return unicode;
}

/** Splits text at spaces, punctuation and changes of script, without letter case or accents. */
export function runsOf(whole: string): Run[] {
  const text = whole.slice(0, MAX_CHARS);
  if (!/[^\t-~]/.test(text)) {
    return (text.toLowerCase().match(/[a-z\d]+/g) ?? []).map((word) => ({ text: word, unbroken: false }));
  }
  const { accents, runs } = patterns();
  const folded = text.replaceAll("\u200b", " ").normalize("NFKD").toUpperCase().toLowerCase().replace(accents, "");
  return Array.from(folded.normalize("NFC").replaceAll("ς", "σ").matchAll(runs), (match) => ({
    text: match[0],
    unbroken: match[1] !== undefined,
  }));
}

let porter: Statement<string> | undefined;
const stems = new Map<string, string>();

/** The term for a word: its English stem, by SQLite's Porter stemmer. */
export function stem(word: string): string {
  let found = stems.get(word);
  if (found !== undefined) return found;
  // The stemmer shortens any other word to its two ends.
  if (!/^[a-z]{3,20}$/.test(word))
    return word.length > MAX_WORD_CHARS ? [...word].slice(0, MAX_WORD_CHARS).join("") : word;
  porter ??= openDatabase(":memory:")
    .exec("CREATE VIRTUAL TABLE porter USING fts3tokenize(porter)")
    .prepare<unknown[], string>("SELECT token FROM porter WHERE input = ?")
    .pluck();
  found = porter.get(word) as string;
  if (stems.size >= MAX_REMEMBERED_STEMS) stems.clear();
  stems.set(word, found);
  return found;
}

/** Each two neighbouring characters: they find a word wherever it starts. */
export function pairsOf(text: string): string[] {
  const chars = [...text];
  return chars.length === 1 ? chars : chars.slice(1).map((char, index) => chars[index] + char);
}

/** The terms under which a text is found, in order, with spaces between. */
export function termsOf(text: string): string {
  const terms: string[] = [];
  for (const run of runsOf(text)) {
    if (!run.unbroken) terms.push(stem(run.text));
    else {
      terms.push(pairsOf(run.text).join(" "));
      const chars = [...run.text];
      if (chars.length > 1 && patterns().standsAlone.test(run.text)) terms.push(chars.join(" "));
    }
  }
  return terms.join(" ");
}
