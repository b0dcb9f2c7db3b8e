import { checkFindings, describeFinding } from "../../checks/findings.js";
import { holdsCredential } from "../../facts/screen.js";
import type { Row } from "../../mail/letter.js";
import { stillServed } from "../../stores/mirror/standing.js";
import { Changed, type Store } from "../../stores/sqlite/store.js";
import { maskFact } from "../../text/credentials.js";
import { type Change, digestSql } from "./changes.js";
import type { Kind } from "./kinds.js";
import { type OldText, oldTexts } from "./old-text.js";
import { actionFor, factRow, minute, textOf, type Words } from "./rows.js";

interface Present extends Words {
  expires_at: unknown;
  expiry: string | null;
  state: string;
  unapproved: number;
  untrusted: number;
  holds: string | null;
  evidence: string | null;
  next_id: string | null;
  next_fact: unknown;
  previous_id: string | null;
  previous_fact: unknown;
}

const trashReasons: Record<string, string> = {
  expired: "expired",
  history: "replaced long ago",
  extra_sql: "deleted by extra_sql",
  forgotten: "forgotten",
  dangling: "its successor was gone",
  restore: "written after the restored backup",
};

export function changeRows(store: Store, kind: Kind, changes: Change[]): Row[] {
  const gone = kind === "removed" || kind === "pruned";
  const old = oldTexts(store, changes, gone);
  const findings = new Map(kind === "drifted" ? checkFindings(store).map((finding) => [finding.id, finding]) : []);
  return changes.map((change) => {
    const present = gone ? undefined : store.prepare<Present>(digestSql("fact")).get(change.id);
    const before = old.get(textOf(change.id));
    const row = present ? presentRow(store, kind, change, present, before) : goneRow(store, change, before);
    if (stillServed(store, textOf(change.id)))
      row.flags.push("It is still being served: this store can't hide it from its agent.");
    const finding = findings.get(textOf(change.id));
    if (finding) row.flags.push(describeFinding(finding));
    row.details.push(...author(change));
    return row;
  });
}

function author({ actor, action, found }: Change): string[] {
  if (action === "gap") return ["found by comparing with a backup"];
  if (actor === null) return found ? [] : ["by plain SQL"];
  if (actor === "memtend") return [];
  const [, kind, name] = /^(\w+):(.*)/s.exec(actor) ?? [];
  return [kind === "user" ? `by ${name}` : kind ? `by the ${kind} (${name})` : `by ${actor}`];
}

function goneRow(store: Store, change: Change, old: OldText | undefined): Row {
  const row = factRow(store, change.id, old);
  if (old?.reason) {
    row.details.push(`${trashReasons[old.reason] ?? old.reason}, now in the trash`);
    if (change.action !== "prune") row.action = actionFor(store, change.id, "undo");
  } else if (old) row.details.push(`text from the backup ${old.backup}`);
  return row;
}

function presentRow(store: Store, kind: Kind, change: Change, fact: Present, old: OldText | undefined): Row {
  const row = factRow(store, change.id, fact);
  const quote = (label: string, id: string, text: unknown) => {
    row.quotes.push([label, maskFact(textOf(fact.subject), textOf(text))]);
    row.facts.push(id);
  };

  if (fact.holds?.includes("erased")) row.flags.push("You erased this, and it was written again.");
  if (fact.unapproved) row.flags.push("Its source is untrusted.");
  else if (fact.untrusted && change.found) row.flags.push("Its source is untrusted. It was here before memtend.");

  for (const [column, label] of [
    ["fact", "Was"],
    ["subject", "Subject was"],
    ["source", "Source was"],
  ] as const) {
    if (old && textOf(old[column]) !== textOf(fact[column]))
      row.quotes.push([label, maskFact(column === "fact" ? textOf(old.subject) : "", textOf(old[column]))]);
    else if (change.bits & Changed[column]) row.details.push(`${column} changed`);
  }
  if (fact.next_id !== null) {
    const label = fact.state === "replaced" ? "Replaced by" : "A held fact would replace it";
    quote(label, fact.next_id, fact.next_fact ?? `(${fact.next_id}, which is gone)`);
  } else if (change.bits & Changed.superseded_by) row.details.push("current again");
  if (fact.previous_id !== null && (kind === "held" || kind === "outside" || kind === "new")) {
    quote(fact.unapproved ? "Would replace" : "Replaces", fact.previous_id, fact.previous_fact);
  }

  if (kind === "vouched") row.quotes.push(["Its evidence", fact.evidence ?? "none was given"]);

  if (change.bits & Changed.created_at) row.details.push("creation date changed");
  if (fact.expiry) row.details.push(`${fact.state === "expired" ? "expired" : "expires"} ${minute(fact.expiry)}`);
  else if (change.bits & Changed.expires_at) row.details.push(`expiry set to ${textOf(fact.expires_at) || "never"}`);
  if (kind === "released") row.details.push(change.event === "approve" ? "approved" : `${change.other} hold lifted`);

  if (holdsCredential(fact) || fact.holds?.includes("erased")) row.action = actionFor(store, change.id, "erase");
  else if (kind === "held") row.action = actionFor(store, change.id, "approve");
  else if (kind === "drifted" || kind === "outside") row.action = actionFor(store, change.id, "forget");
  return row;
}
