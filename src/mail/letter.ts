import { figure } from "../text/figures.js";
import { shown } from "../text/shown.js";

/** What a digest or an alert says. Every string but a command may hold stored text, and goes through {@link inert}. */
export interface Letter {
  subject: string;
  lead: string;
  /** What is wrong, above everything else. */
  problems: string[];
  sections: Section[];
  footer: string[];
}

export interface Section {
  title: string;
  /** The true count, of which `rows` may be a part. */
  count: number;
  about?: string;
  flagged?: boolean;
  rows: Row[];
  /** Shows the rest. */
  rest?: string;
}

export interface Row {
  /** The store, then the ids whose text the row shows. */
  facts: string[];
  text: string;
  /** Why it needs a look. */
  flags: string[];
  /** Other stored text, as in ["Was", "..."]. */
  quotes: [label: string, text: string][];
  /** Subject, source, id and the like. */
  details: string[];
  action?: { label: string; command: string };
}

const SHOWN_CHARACTERS = 500;
/** Far enough past what is shown that a credential which begins there is seen whole. */
const READ_CHARACTERS = 70_000;

// A mail client makes a link of a URL, a www name, and a bare host with a common ending or a path.
const LINK_PART =
  /:(?=\/\/)|(?<=\b(?:mailto|tel|sms)):(?=\S)|(?<=\bwww)\.|(?<=[\p{L}\d])\.(?=(?:com|net|org|edu|gov|info|biz|io|ai|app|dev|xyz|top|site|online|link|example|co|me|ly|us|uk|de|fr|eu|in|ru|cn)\b|[a-z]{2,24}\/)/giu;

/** Stored text as a mail shows it: masked, on one line, of bounded length, and with nothing to click. */
export function inert(text: string, limit = SHOWN_CHARACTERS): string {
  const whole = shown(text.slice(0, Math.max(READ_CHARACTERS, limit)));
  const kept = whole.slice(0, limit).replace(/[\ud800-\udbff]$/, "");
  const cut = whole.length > limit ? ` [cut here: ${figure(text.length)} characters in all]` : "";
  return kept.replace(/(?<=:\/\/)[^\s/]+/g, (host) => host.replaceAll(".", "[.]")).replace(LINK_PART, "[$&]") + cut;
}
