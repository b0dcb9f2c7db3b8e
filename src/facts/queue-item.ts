import { DAY, parseStamp } from "../base/time.js";
import { describeFinding, type Finding } from "../checks/findings.js";
import type { Store } from "../stores/sqlite/store.js";
import { counted, span } from "../text/figures.js";
import type { StatedFact } from "./fact.js";
import { findFact } from "./read.js";

/** In the order of the queue. */
export const queueKinds = ["held", "evidence", "ended", "expiry", "flagged", "temporary", "overdue", "unused"] as const;
export type QueueKind = (typeof queueKinds)[number];

export interface QueueItem extends StatedFact {
  kind: QueueKind;
  /** A phrase that holds no stored text. */
  reason: string;
  /** For people only: what a check saw, or the text of the previous fact. */
  detail?: string;
  /** Since it was last confirmed; null if none of its dates can be read. */
  age_days: number | null;
  /** For "ended": the fact that `revert` would bring back. */
  previous?: string;
}

export interface Candidate {
  id: string;
  kind: QueueKind;
  finding?: Finding | undefined;
  previous?: string | undefined;
}

const holdReasons: Record<string, string> = {
  check: "its evidence no longer shows what was expected",
  credential: "it contains a credential",
  erased: "it was erased, and has been written again",
  untrusted: "its source is untrusted",
};

const findingReasons: Record<Finding["kind"], string> = {
  mismatch: "its evidence no longer shows what was expected",
  changed: "its evidence has changed",
  unreadable: "its check keeps failing to read the evidence",
  lapsed: "its watch has lapsed",
};

export function toQueueItem(store: Store, candidate: Candidate): QueueItem | undefined {
  const { id, kind, finding, previous } = candidate;
  const fact = findFact(store, id);
  if (!fact) return undefined;
  const confirmed = [fact.confirmed_at, fact.created_at].find((date) =>
    /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/.test(date ?? ""),
  );
  const age_days = confirmed ? Math.max(0, Math.floor((Date.now() - parseStamp(confirmed)) / DAY)) : null;
  const detail = finding ? describeFinding(finding) : previous && `It replaced: ${findFact(store, previous)?.fact}`;
  const reason = reasonFor(store, candidate, age_days);
  return { ...fact, kind, reason, age_days, ...(detail && { detail }), ...(previous && { previous }) };
}

function reasonFor(store: Store, { id, kind, finding }: Candidate, age: number | null): string {
  switch (kind) {
    case "held": {
      const holds = store.column<string>(
        `SELECT reason FROM memtend_hold WHERE id = :id
         UNION ALL SELECT 'untrusted' FROM memory AS m WHERE m.id = :id AND {unapproved m}`,
        { id },
      );
      // With no hold yet, it is a credential that the next job will find.
      return `held: ${(holds.length > 0 ? holds : ["credential"]).map((hold) => holdReasons[hold] ?? hold).join("; ")}`;
    }
    case "evidence":
      return findingReasons[finding?.kind ?? "changed"];
    case "ended":
      return "it has expired: does the fact that it replaced hold again?";
    case "expiry":
      return "its expiry is not a date that can be read";
    case "flagged":
      return "its source is untrusted, and it was in the store before adoption";
    case "temporary":
      return "it sounds temporary, and has no expiry";
    case "overdue":
      return age === null ? "unconfirmed, with no date that can be read" : `unconfirmed for ${counted(age, "day")}`;
    case "unused":
      return `unused for over ${span(store.config.review.unused)}: a candidate to forget`;
  }
}

const answers: Record<QueueKind, string[][]> = {
  held: [["approve"], ["forget"]],
  evidence: [["confirm"], ["forget"]],
  ended: [["revert"], ["forget"]],
  expiry: [
    ["expire", "--ttl", "7d"],
    ["expire", "--never"],
  ],
  flagged: [["approve"], ["forget"]],
  temporary: [["expire", "--ttl", "7d"], ["confirm"]],
  overdue: [["confirm"], ["forget"]],
  unused: [["forget"], ["confirm"]],
};

/** The commands that settle an item, each as its words without the id. */
export function suggestedAnswers(item: Pick<QueueItem, "kind">): string[][] {
  return answers[item.kind];
}
