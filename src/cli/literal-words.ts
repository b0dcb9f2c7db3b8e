// yargs drops a lone "-", reads "-5 °C outside" as a row of flags, gives no word after "--" to a positional, and takes
// a last word "help" for a request. Such words pass through it behind a mark that no real argument can hold.
const MARK = "\0";

const OPTION = /^--?[a-z][\w-]*(=|$)/i;

export function markLiteralWords(words: string[]): string[] {
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  const literal = (word: string, index: number) =>
    index > end || (word.startsWith("-") && !OPTION.test(word)) || (word === "help" && index > 0);
  return words.flatMap((word, index) => (index === end ? [] : literal(word, index) ? MARK + word : word));
}

export function unmarkLiteralWords(args: Record<string, unknown>): void {
  const unmark = (value: unknown) => (typeof value === "string" && value.startsWith(MARK) ? value.slice(1) : value);
  for (const [name, value] of Object.entries(args))
    args[name] = Array.isArray(value) ? value.map(unmark) : unmark(value);
}
