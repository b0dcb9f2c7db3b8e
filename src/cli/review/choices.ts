import { type Answer, type Answered, DEFAULT_SNOOZE, type QueueItem } from "../../index.js";
import { counted } from "../../text/figures.js";
import { shown } from "../../text/shown.js";
import { EXPIRY_QUESTION, typedExpiry } from "../facts/options.js";
import type { Keyboard } from "./keyboard.js";

interface Choice {
  label: string;
  offered(item: QueueItem): boolean;
  /** Undefined if the person thinks better of it. */
  ask(keyboard: Keyboard, item: QueueItem): Promise<Answer | undefined> | Answer;
  done(answered: Answered): string;
}

const always = () => true;

/** By key. */
export const choices: Record<string, Choice> = {
  c: {
    label: "confirm",
    offered: ({ kind }) => !["held", "ended", "expiry"].includes(kind),
    ask: () => ({ verb: "confirm" }),
    done: () => "Confirmed.",
  },
  a: {
    label: "approve",
    offered: ({ kind }) => kind === "held" || kind === "flagged",
    ask: () => ({ verb: "approve" }),
    done: () => "Approved.",
  },
  v: {
    label: "revert",
    offered: ({ kind }) => kind === "ended",
    ask: () => ({ verb: "revert" }),
    done: () => "The previous fact holds again.",
  },
  r: {
    label: "replace",
    offered: always,
    async ask(keyboard, item) {
      const fact = await keyboard.line("  What is true now (Up edits the old text)? ", [shown(item.fact)]);
      return fact === undefined ? undefined : { verb: "replace", fact };
    },
    done: ({ facts }) => `It is now ${shown(facts[0]?.id)}: ${shown(facts[0]?.fact)}`,
  },
  f: {
    label: "forget",
    offered: always,
    ask: () => ({ verb: "forget" }),
    done: ({ facts }) =>
      `Moved to the trash${facts.length > 1 ? `, with ${counted(facts.length - 1, "earlier version")}` : ""}.`,
  },
  e: {
    label: "expiry",
    offered: always,
    async ask(keyboard) {
      const typed = await keyboard.line(`  ${EXPIRY_QUESTION} `);
      return typed === undefined ? undefined : { verb: "expire", expiry: typedExpiry(typed) };
    },
    done: ({ facts }) => (facts[0]?.expires_at ? `It holds until ${facts[0].expires_at} UTC.` : "It has no end date."),
  },
  s: {
    label: "snooze",
    offered: always,
    ask: () => ({ verb: "snooze" }),
    done: () => `Snoozed for ${DEFAULT_SNOOZE}.`,
  },
};
