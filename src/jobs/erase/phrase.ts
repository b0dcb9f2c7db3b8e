import { usageError } from "../../base/errors.js";
import { escapeRegExp } from "../../text/needles.js";

export const SHORTEST = 4;
/** Twice the size of a long private key. */
const LONGEST = 8192;

/** The text of `--matching`. It is found in any letter case, spacing and Unicode spelling, and is never stored. */
export class Phrase {
  readonly text: string;
  /** Its longest run of ASCII, in lower case, by which SQL can pass over most rows. */
  readonly clue: string;
  readonly #anywhere: RegExp;
  readonly #asWord: RegExp;

  constructor(typed: string) {
    this.text = typed.trim();
    const size = Buffer.byteLength(this.text);
    if (size < SHORTEST || size > LONGEST) {
      throw usageError(
        `the text to match is too ${size < SHORTEST ? "short: it would match by chance" : "long"}.`,
        `Give at least ${SHORTEST} characters and at most 8 kB, or name the facts by id.`,
      );
    }
    const composed = this.text.normalize("NFC");
    const runs = composed.match(/[!-~]+/g) ?? [];
    this.clue = runs.reduce((longest, run) => (run.length > longest.length ? run : longest), "").toLowerCase();
    const source = composed.split(/\s+/).map(escapeRegExp).join("\\s+");
    this.#anywhere = new RegExp(source, "giu");
    this.#asWord = new RegExp(`(?<![\\p{L}\\d.])${source}(?![\\p{L}\\d])`, "iu");
  }

  isIn(value: unknown): boolean {
    return value !== null && String(value).normalize("NFC").search(this.#anywhere) >= 0;
  }

  /** For ids and the user's extra columns, whose hashes and numbers hold any short text by chance. */
  isWordIn(value: unknown): boolean {
    if (typeof value !== "string") return false;
    return this.text.length >= 12 ? this.isIn(value) : this.#asWord.test(value.normalize("NFC"));
  }

  /** It may be a secret that came on stdin so as not to be seen. */
  hiddenIn(text: string): string {
    return text.normalize("NFC").replace(this.#anywhere, "[matched]");
  }
}
