// BM25, without ranking every fact that has a common word. The rarest words name the candidates; the commoner ones
// are read only where they meet those, and among the shortest facts. The best candidates are then scored in full.
import type { IndexFile } from "./index-file.js";
import { lengthOf, numberOf, repeated } from "./postings.js";
import type { Word } from "./question.js";

const K1 = 1.2;
const B = 0.75;
const WEAK_SHARE = 0.1;
/** One bit each in a candidate's mask. A longer question is searched by its rarest words. */
const MAX_WORDS = 30;
const MAX_COMMON_WORDS = 6;
/** A word with less than this share of the rarest one's weight is scored, but names no candidates. */
const SLIGHT_SHARE = 0.15;
/** How many postings are read whole. */
const BUDGET = 2500;
/** How many more candidates are scored than are wanted. */
const MARGIN = 30;

interface Weighted extends Word {
  facts: number;
  weight: number;
  /** As an FTS5 query. Terms hold no quote. */
  match: string;
}

/** The ids of the `limit` best live facts, best first, and newest first among equals. */
export function rank(index: IndexFile, question: Word[], limit: number): string[] {
  const { words, average } = weighAll(index, question);
  const strong = words.filter((word) => !word.weak);
  const gain = (times: number, terms: number) => (times * (K1 + 1)) / (times + K1 * (1 - B + (B * terms) / average));

  const pool = limit + MARGIN;
  const estimates = [...candidates(index, strong, pool)].map(([posting, { once, again }]) => {
    const terms = lengthOf(posting);
    return { posting, score: total(strong, once & ~again) * gain(1, terms) + total(strong, again) * gain(2, terms) };
  });
  const entry = index.prepare<{ id: string; terms: string }>("SELECT id, terms FROM entry WHERE n = ?");
  const phrases = words.map((word) => ({ ...word, phrase: ` ${word.terms.join(" ")} ` }));
  const found: { id: string; posting: number; score: number }[] = [];
  for (const { posting } of estimates.sort(bestFirst)) {
    if (found.length >= pool) break;
    const row = entry.get(numberOf(posting));
    if (!row) continue;
    const text = ` ${row.terms} `;
    let score = 0;
    let matches = false;
    for (const { phrase, weight, weak } of phrases) {
      const times = occurrences(text, phrase);
      score += weight * gain(times, lengthOf(posting));
      matches ||= times > 0 && !weak;
    }
    if (matches) found.push({ id: row.id, posting, score });
  }
  return found
    .sort(bestFirst)
    .slice(0, limit)
    .map(({ id }) => id);
}

function bestFirst(a: { posting: number; score: number }, b: typeof a): number {
  return b.score - a.score || a.posting - b.posting;
}

function factsWith(index: IndexFile, term: string): number {
  return index.value<number>("SELECT facts FROM term WHERE term = ?", term) ?? 0;
}

/** The words that some fact has, rarest first and weak ones last, and the average length of a fact. */
function weighAll(index: IndexFile, question: Word[]) {
  const { facts, length } = index.prepare("SELECT facts, length FROM place").get() as { facts: number; length: number };
  const words = question
    .map((word) => weigh(index, word, facts))
    .flatMap((word) => (word.facts > 0 ? word : (word.parts ?? []).map((part) => weigh(index, part, facts))))
    .filter((word) => word.facts > 0)
    .sort((a, b) => Number(a.weak) - Number(b.weak) || a.facts - b.facts)
    .slice(0, MAX_WORDS);
  return { words, average: length / facts };
}

function weigh(index: IndexFile, word: Word, all: number): Weighted {
  const facts = word.terms.reduce((least, term) => Math.min(least, factsWith(index, term)), all);
  const odds = (all - facts + 0.5) / (facts + 0.5);
  // The classic weight is nothing for a word in half the facts, which in a store of two is every word.
  const weight = Math.max(Math.log(odds), Math.log1p(odds) / all);
  const match = `(${word.terms.map((term) => `"${term}"`).join(" AND ")})`;
  return { ...word, facts, weight: word.weak ? weight * WEAK_SHARE : weight, match };
}

function total(words: Weighted[], mask: number): number {
  let sum = 0;
  for (let rest = mask; rest !== 0; rest &= rest - 1) sum += words[31 - Math.clz32(rest & -rest)]?.weight ?? 0;
  return sum;
}

function occurrences(text: string, phrase: string): number {
  let times = 0;
  for (let at = text.indexOf(phrase); at >= 0; at = text.indexOf(phrase, at + phrase.length - 1)) times++;
  return times;
}

/** For each candidate, the words that it is known to have, and to have more than once. `words` are rarest first. */
function candidates(index: IndexFile, words: Weighted[], pool: number) {
  const masks = new Map<number, { once: number; again: number }>();
  const note = (match: string, limit: number, once: number, again = 0) => {
    // One JSON value crosses into JavaScript several times faster than its rows would.
    const postings = index.value<string>(
      "SELECT json_group_array(rowid) FROM (SELECT rowid FROM posting WHERE posting MATCH ? LIMIT +?)",
      match,
      limit,
    );
    for (const posting of JSON.parse(postings ?? "[]") as number[]) {
      const known = masks.get(posting);
      if (!known) masks.set(posting, { once, again });
      else {
        known.once |= once;
        known.again |= again;
      }
    }
  };

  const rare: string[] = [];
  const common: string[] = [];
  let commonBits = 0;
  let spent = 0;
  for (const [position, { match, facts, terms, weight }] of words.entries()) {
    const bit = 1 << position;
    spent += facts;
    if (spent <= BUDGET && words.length > 1) {
      note(match, BUDGET, bit);
      rare.push(match);
    } else {
      const isSlight = weight < SLIGHT_SHARE * (words[0]?.weight ?? 0);
      if (common.length >= MAX_COMMON_WORDS || (isSlight && masks.size >= pool)) break;
      if (rare.length > 0) note(`${match} AND (${rare.join(" OR ")})`, BUDGET, bit);
      note(match, pool, bit);
      for (const [earlier, other] of common.entries())
        note(`${match} AND ${other}`, pool, bit | (1 << (rare.length + earlier)));
      common.push(match);
      commonBits |= bit;
      if (common.length > 2) note(common.join(" AND "), pool, commonBits);
    }
    const twice = repeated(terms[0] as string);
    if (terms.length === 1 && factsWith(index, twice) > 0) note(`"${twice}"`, pool, bit, bit);
  }
  return masks;
}

/** How many live facts {@link rank} would give with no limit. */
export function countMatches(index: IndexFile, question: Word[]): number {
  const { words } = weighAll(index, question);
  const matches = words.filter((word) => !word.weak).map((word) => word.match);
  if (matches.length === 0) return 0;
  return index.value<number>("SELECT count(*) FROM posting WHERE posting MATCH ?", matches.join(" OR ")) ?? 0;
}
