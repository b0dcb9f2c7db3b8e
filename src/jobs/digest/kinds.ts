interface KindText {
  title: string;
  /** What the subject line calls it. */
  word: string;
  about?: string;
  flagged?: boolean;
}

const texts = {
  drifted: { title: "Held by a check", word: "held", about: "The evidence no longer agrees.", flagged: true },
  held: { title: "Held", word: "held", about: "Waiting for you to approve or forget them.", flagged: true },
  outside: { title: "From outside", word: "new", about: "The source isn't you, and they aren't held.", flagged: true },
  new: { title: "New", word: "new" },
  edited: { title: "Edited", word: "edited" },
  replaced: { title: "Replaced", word: "replaced" },
  removed: { title: "Removed", word: "removed" },
  vouched: { title: "Confirmed by the agent", word: "confirmed", about: "On the agent's word, not yours." },
  returned: { title: "Brought back", word: "brought back" },
  released: { title: "Approved or released", word: "released" },
  pruned: { title: "Pruned", word: "pruned" },
  confirmed: { title: "Confirmed", word: "confirmed" },
};

/** What can have happened to a fact; sql/digest.sql gives each changed fact one. */
export type Kind = keyof typeof texts;

export const kindTexts: Record<Kind, KindText> = texts;

/** In the digest's order. */
export function kinds(): Kind[] {
  return Object.keys(texts) as Kind[];
}

const FROM_THE_WORLD =
  /:\/\/|\b(?:web|www|web ?(?:page|site)|pages?|sites?|urls?|links?|https?|fetch\w*|brows\w*|scrap\w*|crawl\w*|download\w*|search\w*|tools?|mcp|api|e-?mails?|inbox|rss|feeds?|pdf|documents?|articles?|attachments?|forwarded|blog|forum|online|internet)\b|\w\.(?:com|org|net|io)\b/i;
const FROM_THE_USER = /\b(?:user|owner|me|myself|chat|conversation|said|told|manual(?:ly)?|typed)\b/i;

/** How far from the user a source is: 0 their own words, 2 the open world, 1 anything else. A source is free text. */
export function distance(source: unknown): number {
  const text = String(source ?? "").replaceAll("_", " ");
  if (/^\s*user:/i.test(text)) return 0;
  if (FROM_THE_WORLD.test(text)) return 2;
  return FROM_THE_USER.test(text) && !/^\s*(?:file|command|agent):/i.test(text) ? 0 : 1;
}
