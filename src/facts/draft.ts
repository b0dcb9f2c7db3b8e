import { usageError } from "../base/errors.js";
import { type Credential, findCredentials } from "../text/credentials.js";
import { figure } from "../text/figures.js";
import type { Expiry } from "./expiry.js";
import type { Fact, StatedFact } from "./fact.js";

export interface Replacement extends Expiry {
  fact: string;
  /** Where it came from, such as "user:chat" or "web:example.org". An untrusted source is held. */
  source: string;
  subject?: string | undefined;
  /** Without one, memtend makes one. */
  id?: string | undefined;
  /** Values for the columns that you have added to the table. */
  columns?: Record<string, string | number | bigint | Uint8Array | null> | undefined;
}

export interface NewFact extends Replacement {
  subject: string;
}

export interface Written extends StatedFact {
  /** The store had this fact already, so this is that row. At most it has gained an expiry. */
  duplicate: boolean;
  /** The newest other live facts with this subject: the writer may have meant to replace one. */
  related: Fact[];
  /** The words that make a fact without an expiry sound temporary. */
  temporary: string | undefined;
}

export const MAX_FACT_BYTES = 64 * 1024;
const MAX_LABEL_BYTES = 8 * 1024;

const hints = {
  fact: "Give its text, or - to read it from stdin.",
  subject: "Say what it is about, as in --subject editor",
  source: "Say where it came from, as in --source user:chat",
  id: "Leave out --id, and memtend makes one.",
};

/** The text as it will be stored. No message repeats it, since it may be a secret. */
export function checkedText(part: keyof typeof hints, text: unknown): string {
  const name = part === "fact" ? "the fact" : `the fact's ${part}`;
  if (typeof text !== "string" || text.trim() === "") {
    const cause = text === undefined ? "is missing" : typeof text === "string" ? "is empty" : "is not text";
    throw usageError(`${name} ${cause}.`, hints[part]);
  }
  const limit = part === "fact" ? MAX_FACT_BYTES : MAX_LABEL_BYTES;
  if (Buffer.byteLength(text) > limit) {
    throw usageError(
      `${name} is over ${figure(limit / 1024)} KB, and was not stored.`,
      "Keep the text in a file, and store a short fact that says where it is.",
    );
  }
  refuseCredential(name, findCredentials(text)[0]);
  return part === "fact" ? text : text.trim();
}

export function refuseCredential(name: string, credential: Credential | undefined): void {
  if (!credential) return;
  throw usageError(
    `${name} holds what looks like ${credential.kind}, and was not stored.`,
    'Store where the secret is kept instead, as in "The deploy key is in the vault under prod/deploy".',
  );
}
