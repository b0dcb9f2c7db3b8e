import { readFileSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** The server itself reads and rewrites the whole file on every call. */
const MAX_BYTES = 256_000_000;
const ATTEMPTS = 20;

export interface Entity {
  type: "entity";
  name: string;
  entityType?: unknown;
  observations: string[];
}

export interface Line {
  number: number;
  /** With its line end. */
  bytes: Buffer;
  /** Undefined for a blank line. */
  value: Entity | { type: "relation" } | "broken" | undefined;
}

export function* linesOf(content: Buffer): Generator<Line> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  for (let start = 0, number = 1; start < content.length; number++) {
    const end = content.indexOf("\n", start) + 1 || content.length;
    const bytes = content.subarray(start, end);
    start = end;
    let value: Line["value"];
    try {
      const text = decoder.decode(bytes);
      value = text.trim() === "" ? undefined : checked(JSON.parse(text));
    } catch {
      value = "broken";
    }
    yield { number, bytes, value };
  }
}

function checked(value: Entity | { type: "relation" }): Line["value"] {
  if (value.type === "relation") return value;
  const whole =
    value.type === "entity" &&
    typeof value.name === "string" &&
    value.observations.every((each) => typeof each === "string");
  return whole ? value : "broken";
}

export function isEntity(value: Line["value"]): value is Entity {
  return typeof value === "object" && value.type === "entity";
}

/**
 * The whole file. Some releases of the server empty it and write it again in place, so a reading counts only if the
 * file stood still during it and, if it was just written and looks cut short, for a moment afterwards.
 */
export async function readGraph(path: string): Promise<Buffer> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const before = statSync(path);
    if (before.size > MAX_BYTES) throw new Error(`${path} is larger than 256 MB`);
    const content = readFileSync(path);
    const [last] = linesOf(content.subarray(content.lastIndexOf("\n") + 1));
    if (typeof last?.value !== "object" && Math.abs(Date.now() - before.mtimeMs) < 100) await sleep(100);
    const after = statSync(path);
    if (after.ino !== before.ino || (after.mtimeMs === before.mtimeMs && after.size === content.length)) return content;
  }
  throw new Error(`${path} changed during each of ${ATTEMPTS} readings`);
}
