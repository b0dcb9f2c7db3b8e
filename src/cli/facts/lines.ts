import type { Fact, FactState } from "../../index.js";
import { shown, visible } from "../../text/shown.js";

/** A fact on one line: `editor  [tools] Uses Helix  (user:chat, confirmed 2026-05-02)`. */
export function factLine(fact: Fact & { state?: FactState }): string {
  const notes = [
    fact.state === "live" ? undefined : fact.state,
    fact.source,
    fact.confirmed_at && `confirmed ${dayOf(fact.confirmed_at)}`,
    fact.expires_at && `until ${fact.expires_at.replace(/ 23:59:59$/, "")}`,
  ];
  // All but the id is masked already.
  return visible(`${shown(fact.id)}  [${fact.subject}] ${fact.fact}  (${notes.filter(Boolean).join(", ")})`);
}

function dayOf(date: string): string {
  return date.replace(/ \d\d:\d\d:\d\d$/, "");
}
