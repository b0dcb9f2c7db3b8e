import { pastedCommand } from "../../config/pasted-command.js";
import { isWritable } from "../../config/sections/store.js";
import type { Row } from "../../mail/letter.js";
import type { Store } from "../../stores/sqlite/store.js";
import { findCredentials, findLabelled, hasCredential, maskFact } from "../../text/credentials.js";

export interface Words {
  subject: unknown;
  fact: unknown;
  source: unknown;
}

/** Longer ids make a command that nobody would paste. */
const PASTED_ID_LENGTH = 300;

export const textOf = (value: unknown) => String(value ?? "");

/** A stamp to the minute. */
export const minute = (time: string) => `${time.slice(0, 16)} UTC`;

/** The row for one fact, flagged if it holds a credential. Without `words`, its text is lost. */
export function factRow(store: Store, id: unknown, words: Words | undefined): Row {
  const [subject, fact] = [textOf(words?.subject), textOf(words?.fact)];
  const labelled = findLabelled(subject, fact);
  const credential = labelled ? [labelled] : [fact, subject, textOf(words?.source)].flatMap(findCredentials);
  return {
    facts: [store.name, textOf(id)],
    text: words ? (labelled ? maskFact(subject, fact) : fact) : "(its text is in no backup)",
    flags: [...(credential[0] ? [`Credential: it contains ${credential[0].kind}, masked here. Change it.`] : [])],
    quotes: [],
    details: [
      ...(textOf(words?.subject) ? [`on ${textOf(words?.subject)}`] : []),
      ...(words ? [textOf(words.source).trim() ? `from ${textOf(words.source)}` : "no source"] : []),
      id === null ? "no id" : `id ${textOf(id)}`,
      ...(store.config.stores.length > 1 ? [`store ${store.name}`] : []),
    ],
  };
}

const labels: Record<string, string> = {
  approve: "If it is true",
  confirm: "If it still holds",
  forget: "If it is wrong",
  erase: "To erase it everywhere",
  undo: "To bring it back",
  revert: "If the one before holds again",
  "expire --never": "To keep it",
};

/**
 * The command for a fact. An id that no shell can pass, or that must not be shown, is left to `review`. A read-only
 * store takes no command that would change it.
 */
export function actionFor(store: Store, id: unknown, ...words: string[]): Row["action"] {
  if (!isWritable(store.entry) && words[0] !== "approve" && words[0] !== "confirm") return undefined;
  const label = labels[words.join(" ")] ?? "To give it an end";
  // What is forgotten waits in the trash, so there is nothing to ask. An erase does ask.
  if (words[0] === "forget") words.push("--yes");
  if (typeof id === "string" && id.length <= PASTED_ID_LENGTH && !/^$|\0|\n$/.test(id) && !hasCredential(id)) {
    return { label, command: pastedCommand(store.config, store.name, words, [id]) };
  }
  return { label: "To decide", command: pastedCommand(store.config, store.name, ["review"]) };
}
