import { createReadStream } from "node:fs";
import { codeOf, explain, messageOf, usageError } from "../base/errors.js";
import { figure } from "../text/figures.js";
import type { HoldReason } from "./holds.js";

/** As SQLite has it: a bigint is an INTEGER, and a number is a REAL. */
export type Value = string | bigint | number | Uint8Array | null;

/** What memtend knows about a fact, beside its row. */
export interface Standing {
  approved_by?: string;
  /** It has displaced what it replaced, whatever is thought of its source. */
  accepted?: boolean;
  replaced_at?: string;
  holds?: HoldReason[];
}

/** A whole row of `memory`, by column name. */
export interface ImportRow {
  [column: string]: Value | Standing | undefined;
  memtend?: Standing;
}

/** One line of JSON. A value that JSON can't tell from another is an object: `$blob`, `$integer` or `$real`. */
export function encodeRow({ memtend, ...columns }: ImportRow): string {
  const line: Record<string, unknown> = columns;
  for (const name in line) line[name] = encode(line[name]);
  return JSON.stringify(memtend ? { ...line, memtend } : line);
}

function encode(value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : { $integer: `${value}` };
  if (typeof value === "number")
    return Number.isFinite(value) && !Number.isInteger(value) ? value : { $real: `${value}` };
  return value instanceof Uint8Array ? { $blob: Buffer.from(value).toString("base64") } : value;
}

/** Throws, without repeating the line, if it is not a row. */
export function decodeRow(line: string): ImportRow {
  let parsed: unknown;
  try {
    parsed = JSON.parse(line);
  } catch {
    throw new Error("is not JSON");
  }
  if (typeof parsed !== "object" || parsed === null || Array.isArray(parsed)) throw new Error("is not a JSON object");
  const { memtend, ...columns } = parsed as Record<string, unknown>;
  for (const name in columns) columns[name] = decode(columns[name]);
  if (!Object.keys(columns).some((name) => name.toLowerCase() === "fact")) throw new Error('has no "fact"');
  return (memtend === undefined ? columns : { ...columns, memtend: checkedStanding(memtend) }) as ImportRow;
}

function decode(value: unknown): Value {
  if (typeof value === "boolean" || Number.isSafeInteger(value)) return BigInt(value as number);
  if (typeof value !== "object" || value === null) return value as Value;
  const { $blob, $integer, $real } = value as Record<string, unknown>;
  if (($blob ?? $integer ?? $real) === undefined) return JSON.stringify(value);
  if (typeof $blob === "string" && /^[\w+/-]*={0,2}$/.test($blob)) return Buffer.from($blob, "base64");
  if (typeof $integer === "string" && /^-?\d{1,19}$/.test($integer)) return BigInt($integer);
  if (typeof $real === "string" && !Number.isNaN(Number($real))) return Number($real);
  throw new Error("has a $blob, $integer or $real that can't be read");
}

function checkedStanding(value: unknown): Standing {
  const { approved_by = "", accepted = false, replaced_at = "", holds = [] } = Object(value);
  const fits =
    typeof value === "object" &&
    typeof approved_by === "string" &&
    typeof accepted === "boolean" &&
    typeof replaced_at === "string" &&
    Array.isArray(holds) &&
    holds.every((reason) => ["credential", "check", "erased"].includes(reason));
  if (!fits) throw new Error('has a "memtend" that this version did not write');
  return value as Standing;
}

const MAX_LINE_LENGTH = 64_000_000;

/** The rows of a JSON Lines file, or of stdin for "-". */
export async function* readExport(path: string): AsyncGenerator<ImportRow> {
  let number = 0;
  const refuse = (cause: string) =>
    usageError(
      `cannot import ${path}: ${cause}. Nothing was imported.`,
      'It must be UTF-8 text with one fact a line, as `memtend export` writes it: {"fact": "...", "subject": "...", "source": "..."}',
    );
  const rowOf = (line: string) => {
    try {
      return decodeRow(line);
    } catch (error) {
      throw refuse(`line ${figure(number)} ${messageOf(error)}`);
    }
  };
  try {
    for await (const line of lines(path === "-" ? process.stdin : createReadStream(path))) {
      number++;
      if (line.length > MAX_LINE_LENGTH) throw refuse(`line ${figure(number)} is over 64 MB`);
      if (line.trim() !== "") yield rowOf(line);
    }
  } catch (error) {
    if (codeOf(error) === "ERR_ENCODING_INVALID_ENCODED_DATA") throw refuse("it is not saved as UTF-8");
    throw explain(error, `read ${path}`);
  }
}

/** Unlike readline, it gives a line up once that is too long, and doesn't split at U+2028. */
async function* lines(input: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let rest = "";
  for await (const chunk of input) {
    const parts = decoder.decode(chunk, { stream: true }).split("\n");
    parts[0] = rest + parts[0];
    rest = parts.pop() as string;
    yield* parts;
    if (rest.length > MAX_LINE_LENGTH) break;
  }
  yield rest.length > MAX_LINE_LENGTH ? rest : rest + decoder.decode();
}
