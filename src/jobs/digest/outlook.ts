import { describeFinding, type Finding } from "../../checks/findings.js";
import { pastedCommand } from "../../config/pasted-command.js";
import { findFact } from "../../facts/read.js";
import type { Section } from "../../mail/letter.js";
import type { Store } from "../../stores/sqlite/store.js";
import { digestSql } from "./changes.js";
import { actionFor, factRow, minute, type Words } from "./rows.js";

const EXPIRING_ROWS = 10;
const FINDING_ROWS = 10;

interface Expiring extends Words {
  id: string;
  expiry: string;
  total: number;
}

/** A week ahead, since a week never passes without a digest. */
export function expiringSoon(store: Store): Section {
  const facts = store.prepare<Expiring>(digestSql("expiring")).all(EXPIRING_ROWS);
  return {
    title: "Expires within a week",
    count: facts[0]?.total ?? 0,
    rows: facts.map((fact) => {
      const row = factRow(store, fact.id, fact);
      row.details.push(`expires ${minute(fact.expiry)}`);
      return { ...row, action: actionFor(store, fact.id, "expire", "--never") };
    }),
    rest: pastedCommand(store.config, undefined, ["list"]),
  };
}

/** What checks found without holding the fact: evidence that changed, can't be read, or is no longer watched. */
export function checkSection(store: Store, findings: Finding[]): Section {
  return {
    title: "Evidence to look at",
    about: "These are not held.",
    flagged: true,
    count: findings.length,
    rows: findings.slice(0, FINDING_ROWS).map((finding) => {
      const row = factRow(store, finding.id, findFact(store, finding.id));
      row.flags.push(describeFinding(finding));
      return { ...row, action: actionFor(store, finding.id, "confirm") };
    }),
    rest: pastedCommand(store.config, undefined, ["review"]),
  };
}
