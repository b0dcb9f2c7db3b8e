import { crypto, sha256 } from "../base/crypto.js";
import { MemtendError } from "../base/errors.js";
import { stamp } from "../base/time.js";
import type { Config } from "../config/schema.js";
import { maskCredentials } from "../text/credentials.js";
import { readState, type State, withState } from "./state.js";

// Whatever recognises a text also confirms a guess at it, however slow the hash. So a mark knows less about a fact
// the easier that is to guess:
// - a credential is masked first, so nothing is kept of it; it is held anyway whenever it is written again;
// - a text of one or two words, or with a long number, leaves only 20 bits of that part, which many guesses fit;
// - any other text leaves a hash of the whole.
// Where the text alone is not certain, the id makes it so. Id and creation time also mark the row in any wording.

/** The file in each backup. */
export const TOMBSTONES = "tombstones.json";

export interface ErasedRow {
  id: unknown;
  created_at: unknown;
  fact: unknown;
}

interface Tombstone {
  salt: string;
  mark: string;
  erased_at: string;
}

function hash(salt: string, ...parts: unknown[]): string {
  return sha256(`${salt}\0${parts.join("\0")}`).slice(0, 32);
}

/** Short, since an id may be guessable too. It spares most rows the other marks. */
function idMark(salt: string, id: unknown): string {
  return hash(salt, "id", id).slice(0, 6);
}

function rowMark(salt: string, row: ErasedRow): string {
  return hash(salt, "row", row.id, row.created_at);
}

function wordingMark(salt: string, row: ErasedRow): string {
  return hash(salt, "wording", row.id, textMark(salt, maskCredentials(String(row.fact ?? ""))).mark);
}

function textMark(salt: string, fact: unknown): { mark: string; certain: boolean } {
  const text = String(fact ?? "")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\s{2,}|[^\S ]/g, " ")
    .trim();
  const short = text.length < 32 && text.split(" ").length < 3;
  const frame = short ? "" : text.replace(/\d(?:[ ().-]{0,2}\d){5,}/g, "\0");
  if (frame === text) return { mark: hash(salt, "text", text), certain: true };
  return { mark: hash(salt, "frame", frame, hash(salt, "part", text).slice(0, 5)), certain: false };
}

export class Tombstones {
  readonly size: number;
  readonly #salts: string[];
  readonly #marks: Set<string>;

  constructor(tombstones: Tombstone[]) {
    this.#salts = [...new Set(tombstones.map(({ salt }) => salt))];
    this.#marks = new Set(tombstones.map(({ mark }) => mark));
    this.size = this.#marks.size;
  }

  /** Certainly an erased fact: the same row, whatever its text was then, or the same text. */
  keepsOut(row: ErasedRow): boolean {
    return this.#salts.some((salt) => {
      const known = this.#marks.has(idMark(salt, row.id));
      if (known && (this.#marks.has(rowMark(salt, row)) || this.#marks.has(wordingMark(salt, row)))) return true;
      const { mark, certain } = textMark(salt, row.fact);
      return certain && this.#marks.has(mark);
    });
  }

  /** A fact with this id has, in all likelihood, been erased. */
  knowsId(id: string): boolean {
    return this.#salts.some((salt) => this.#marks.has(idMark(salt, id)));
  }

  /** This text was erased. One in a million of the texts that differ from it only in a guessable part match too. */
  matchesText(fact: unknown): boolean {
    return this.#salts.some((salt) => this.#marks.has(textMark(salt, fact).mark));
  }
}

/** The state's tombstones, and those of `files`, which are the contents of backups' {@link TOMBSTONES}. */
export function loadTombstones(config: Config, files: string[] = []): Tombstones {
  return new Tombstones([...readState(config, stored), ...files.flatMap(parse)]);
}

/** What a fact that stays has in common with an erased row, and which must therefore not be marked. */
export interface Shared {
  idStays: boolean;
  /** Id and text together, credentials aside. */
  wordingStays: boolean;
  textStays: boolean;
}

export function addTombstones(state: State, rows: (ErasedRow & Shared)[]): void {
  const salt =
    state.prepare<[], string>("SELECT min(salt) FROM tombstone").pluck().get() ??
    crypto().randomBytes(16).toString("hex");
  const marks = rows.flatMap((row) => {
    const text = String(row.fact ?? "");
    return [
      idMark(salt, row.id),
      ...(row.wordingStays ? [] : [wordingMark(salt, row)]),
      ...(row.idStays || row.id === null ? [] : [rowMark(salt, row)]),
      ...(row.textStays || text.trim() === "" || maskCredentials(text) !== text ? [] : [textMark(salt, text).mark]),
    ];
  });
  const erased_at = stamp();
  insert(
    state,
    marks.map((mark) => ({ salt, mark, erased_at })),
  );
}

export function exportTombstones(config: Config): string {
  return `${JSON.stringify({ memtend_tombstones: 1, tombstones: readState(config, stored) })}\n`;
}

export function importTombstones(config: Config, file: string): void {
  const tombstones = parse(file);
  if (tombstones.length > 0) withState(config, (state) => insert(state, tombstones));
}

function stored(state: State): Tombstone[] {
  return state.prepare<[], Tombstone>("SELECT salt, mark, erased_at FROM tombstone").all();
}

function insert(state: State, tombstones: Tombstone[]): void {
  const add = state.prepare("INSERT INTO tombstone VALUES (:salt, :mark, :erased_at) ON CONFLICT DO NOTHING");
  state.transaction(() => {
    for (const tombstone of tombstones) add.run(tombstone);
  })();
}

function parse(file: string): Tombstone[] {
  try {
    const { memtend_tombstones, tombstones } = JSON.parse(file);
    if (memtend_tombstones === 1 && Array.isArray(tombstones)) return tombstones;
  } catch {}
  throw new MemtendError(
    `a backup's ${TOMBSTONES} is damaged, or was written by a newer memtend.`,
    "Find which: memtend verify",
  );
}
