import { aimed, pastedCommand } from "../../config/pasted-command.js";
import type { Config } from "../../config/schema.js";
import type { Letter, Section } from "../../mail/letter.js";
import { hostName } from "../../mail/send.js";
import type { Notice } from "../../state/notices.js";
import { counted, figure } from "../../text/figures.js";
import type { Part } from "./gather.js";
import type { Health } from "./health.js";
import { kinds, kindTexts } from "./kinds.js";
import { reviewSections } from "./review.js";
import { minute } from "./rows.js";

const NOTICES = 20;

export interface Contents {
  parts: Part[];
  /** Why a store has no part. */
  failures: string[];
  notices: Notice[];
  health: Health;
  /** When the last digest left. */
  last: string | undefined;
}

/** The notices that one digest has room for; the rest wait for the next. */
export function noticesThatFit(pending: Notice[]): Notice[] {
  return pending.slice(0, NOTICES);
}

export function compose(config: Config, { parts, failures, notices, health, last }: Contents): Letter {
  const since = parts.flatMap((part) => part.since ?? []).sort()[0] ?? "";
  const rest = pastedCommand(config, undefined, ["digest", "--since", since.replace(" ", "T")]);
  const changed = kinds().flatMap((kind) => parts.flatMap((part) => part.changed.get(kind) ?? []));
  const sections = merged([
    ...changed.filter(({ flagged }) => flagged).map((section) => ({ ...section, rest })),
    ...parts.map((part) => part.evidence),
    ...changed.filter(({ flagged }) => !flagged).map((section) => ({ ...section, rest })),
    ...parts.map((part) => part.expiring),
  ]);
  const reviews = parts.flatMap((part) => part.review ?? []);
  const checked = parts.reduce((sum, part) => sum + part.checked, 0);
  const told = (level: boolean) => notices.filter((notice) => (notice.level !== "info") === level);
  const dated = ({ at, text }: Notice) => `${minute(at)}: ${aimed(config, text)}`;
  const warnings = told(true).length + failures.length;
  const changes = tally(parts);
  if (changes.length === 0 && failures.length === 0) changes.push("no changes");

  const verdicts = [...(warnings > 0 ? [counted(warnings, "warning")] : []), ...changes, ...health.verdicts];
  return {
    subject: `${hostName()}: ${verdicts.join(", ")}`,
    lead: last ? `What changed since the last digest, ${minute(last)}.` : "The first digest.",
    problems: [...told(true).map(dated), ...failures, ...health.problems, ...parts.flatMap((part) => part.standing)],
    sections: [...sections, ...reviewSections(config, reviews, sections)],
    footer: [
      ...told(false).map(dated),
      ...(checked > 0 ? [`Checks confirmed ${counted(checked, "fact")}.`] : []),
      ...health.footer,
    ],
  };
}

function tally(parts: Part[]): string[] {
  const counts = new Map<string, number>();
  for (const kind of kinds()) {
    const count = parts.reduce((sum, part) => sum + (part.counts.get(kind) ?? 0), 0);
    const { word } = kindTexts[kind];
    if (count > 0) counts.set(word, (counts.get(word) ?? 0) + count);
  }
  const findings = parts.reduce((sum, part) => sum + part.evidence.count, 0);
  if (findings > 0) counts.set("to look at", findings);
  return [...counts].map(([word, count]) => `${figure(count)} ${word}`);
}

/** Joins the stores' sections of one title, drops the empty ones, and keeps `rest` only where rows are left out. */
function merged(sections: Section[]): Section[] {
  const byTitle = new Map<string, Section>();
  for (const section of sections.filter(({ count }) => count > 0)) {
    const { count = 0, rows = [] } = byTitle.get(section.title) ?? {};
    byTitle.set(section.title, { ...section, count: count + section.count, rows: [...rows, ...section.rows] });
  }
  return [...byTitle.values()].map(({ rest, ...section }) =>
    rest && section.count > section.rows.length ? { ...section, rest } : section,
  );
}
