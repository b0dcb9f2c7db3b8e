import { pairsOf, runsOf, stem } from "./terms.js";

/** A word of a question. A fact has it if it has these terms in a row. */
export interface Word {
  terms: string[];
  /** A word such as "the": it breaks ties, and finds no fact by itself. */
  weak: boolean;
  /** What to look for if no fact has the word. */
  parts?: Word[] | undefined;
}

const WEAK = `a about am an and any are as at be been but by can could d did do does don for from had has have he her him
his how i if in into is it its ll m me my of on or our please re s she should so t than that the their them then there
these they this those to ve was we were what when where which who whom whose why with would you your
है हैं था थी थे का की के को में से पर और या कि यह वह क्या कौन कहां कहाँ कब मैं मुझे मेरा मेरी मेरे हूं हूँ
的 了 是 在 我 你 他 她 吗 呢 和 有 什么 我的 私 何`;

let weakWords: Set<string> | undefined;
let segmenter: Intl.Segmenter | undefined;

/** The words of a question, each once. No character has a meaning of its own. */
export function wordsOf(question: string): Word[] {
  const words = new Map<string, Word>();
  const add = (terms: string[], weak: boolean, parts?: Word[]) => {
    const key = terms.join(" ");
    if (!weak || !words.has(key)) words.set(key, { terms, weak, parts });
  };
  for (const { text, unbroken } of runsOf(question)) {
    if (!unbroken) add([stem(text)], isWeak(text));
    else {
      // A Chinese sentence is split by guesswork, and most of its characters are words by themselves.
      const isChinese = /^[\u4e00-\u9fff]{5}/.test(text);
      for (const word of split(text)) {
        const parts = isChinese ? [...word].map((char) => ({ terms: [char], weak: isWeak(char) })) : undefined;
        add(pairsOf(word), isWeak(word), parts);
      }
    }
  }
  const all = [...words.values()];
  return all.every((word) => word.weak) ? all.map((word) => ({ ...word, weak: false })) : all;
}

/** Short words in hiragana are mostly particles and the endings of verbs. */
function isWeak(word: string): boolean {
  weakWords ??= new Set(WEAK.split(/\s/));
  return weakWords.has(word) || /^[ぁ-ゖ]{1,2}$/.test(word);
}

/** The words in a run that has no breaks. */
function split(run: string): string[] {
  // Two characters are one word: apart, those of 東京 would find 京都.
  if (run.length <= 2) return [run];
  // Korean joins particles to a word, so any part of it may be the part that a fact shares.
  if (/^[가-힣]/.test(run)) return pairsOf(run);
  segmenter ??= new Intl.Segmenter("und", { granularity: "word" });
  // The segmenter's time grows with the square of a run's length.
  const pieces = run.match(/.{1,500}/gu) ?? [];
  return pieces.flatMap((piece) => Array.from(segmenter?.segment(piece) ?? [], ({ segment }) => segment));
}
