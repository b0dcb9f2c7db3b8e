import { isUtf8 } from "node:buffer";
import { messageOf } from "../base/errors.js";
import type { Config } from "../config/schema.js";
import { maskCredentials } from "../text/credentials.js";
import { type Definition, hashOf } from "./definition.js";
import { folded, shows } from "./expectation.js";
import { parseJsonPath, textAt } from "./json-path.js";
import { matchesIn } from "./pattern.js";
import { ProbeError, runProbe } from "./probe.js";
import { Roots } from "./roots.js";

/** Evidence that could be read. What only some watches need is worked out once, on demand. */
export class Seen {
  readonly #text: string;
  #hash: string | undefined;
  #folded: string | undefined;
  #masked: string | undefined;

  constructor(text: string) {
    this.#text = text.trim();
  }

  get empty(): boolean {
    return this.#text === "";
  }

  get hash(): string {
    this.#hash ??= hashOf(this.#text);
    return this.#hash;
  }

  /** Masked as a whole, since an excerpt could cut a credential from what gives it away. */
  get masked(): string {
    this.#masked ??= maskCredentials(this.#text);
    return this.#masked;
  }

  shows(expected: string): boolean {
    this.#folded ??= folded(this.#text);
    return shows(this.#folded, expected);
  }
}

/** `cause` holds none of the evidence, and may go to the journal. */
export interface Unread {
  cause: string;
  complaint?: string;
}

export type Look = Seen | Unread;

/** One reading of a file or probe, as each of its watches sees it. */
export type Reading = (watch: Definition) => Look;

function unread(error: unknown): Unread {
  return { cause: messageOf(error), ...(error instanceof ProbeError && { complaint: error.complaint }) };
}

function readingOf(content: Buffer): Reading {
  const text =
    isUtf8(content) && !content.includes(0) ? new TextDecoder().decode(content).replace(/\r\n?/g, "\n") : undefined;
  let document: { value: unknown } | false | undefined;
  const narrow = ({ json_path, pattern }: Definition): Look => {
    if (text === undefined) return { cause: "it is not UTF-8 text" };
    let part = text;
    if (json_path !== null) {
      document ??= parseJson(text);
      if (!document) return { cause: "it is not valid JSON" };
      part = textAt(document.value, parseJsonPath(json_path) ?? []);
    }
    return new Seen(pattern === null ? part : matchesIn(part, pattern));
  };

  const looks = new Map<string, Look>();
  return (watch) => {
    const binary = text === undefined && (watch.json_path ?? watch.pattern ?? watch.expect) === null;
    const key = `${binary}\0${watch.json_path ?? ""}\0${watch.pattern ?? ""}`;
    let look = looks.get(key);
    try {
      look ??= binary ? new Seen(`(not text; SHA-256 ${hashOf(content)})`) : narrow(watch);
    } catch (error) {
      look = unread(error);
    }
    looks.set(key, look);
    return look;
  };
}

/** The parser's own message would quote the text. */
function parseJson(text: string): { value: unknown } | false {
  try {
    return { value: JSON.parse(text) };
  } catch {
    return false;
  }
}

/** Reads files and probes for one command. A probe runs once, however many facts and stores use it. */
export class Reader {
  readonly roots: Roots;
  readonly #config: Config;
  readonly #probes = new Map<string, Promise<Reading>>();

  constructor(config: Config) {
    this.#config = config;
    this.roots = new Roots(config);
  }

  async read({ file, probe }: Pick<Definition, "file" | "probe">): Promise<Reading> {
    const attempt = async (content: () => Buffer | Promise<Buffer>): Promise<Reading> => {
      try {
        return readingOf(await content());
      } catch (error) {
        return () => unread(error);
      }
    };
    if (probe === null) return attempt(() => this.roots.read(file as string));
    const reading = this.#probes.get(probe) ?? attempt(() => runProbe(this.#config, probe));
    this.#probes.set(probe, reading);
    return reading;
  }
}
