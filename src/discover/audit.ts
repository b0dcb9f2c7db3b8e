import { holdsCredential } from "../facts/screen.js";
import type { Finding } from "../stores/adapter.js";
import type { Store } from "../stores/sqlite/store.js";
import { counted, figure } from "../text/figures.js";

const EXAMPLES = 5;

const ages = {
  "under 30 days": "age < 30",
  "30 to 90 days": "age >= 30 AND age < 90",
  "90 days to a year": "age >= 90 AND age < 365",
  "over a year": "age >= 365",
  undated: "age IS NULL",
};

export interface Audit {
  /** The facts that have not been replaced or expired, by the time since they were confirmed or written. */
  ages: Record<string, number>;
  /** With the first few facts of each; for notes, also their `FILE:LINE`. */
  findings: (Finding & { ids?: string[]; lines?: string[] })[];
}

/** What is wrong with the facts of any store. */
export function auditFacts(store: Store): Audit {
  const current = "superseded_by IS NULL AND NOT {expired m}";
  // A date that a new mirror made up for a fact that has none is not its age.
  const dated =
    store.entry.kind === "sqlite" ? "1" : "created_at IS NOT (SELECT value FROM mirror_meta WHERE key = 'changed_at')";
  const byAge = store
    .prepare<Record<string, number>>(
      `WITH aged AS MATERIALIZED (
         SELECT iif(${dated}, julianday('now') - coalesce({instant m.confirmed_at}, {instant m.created_at}), NULL) AS age
         FROM memory AS m WHERE ${current})
       SELECT ${Object.entries(ages).map(([name, condition]) => `count(*) FILTER (WHERE ${condition}) AS "${name}"`)} FROM aged`,
    )
    .get();

  const where = (condition: string) =>
    store.column<string>(`SELECT CAST(id AS TEXT) FROM memory AS m WHERE ${condition}`);
  const copies = store.column<string>(
    `SELECT CAST(id AS TEXT) FROM (
       SELECT id, row_number() OVER (PARTITION BY ${store.entry.kind === "notes" ? "" : "lower(subject),"} lower(rtrim(trim(fact), '.'))) AS copy
       FROM memory AS m WHERE ${current}) WHERE copy > 1`,
  );
  const credentials: string[] = [];
  const rows = store.prepare<{ id: string; subject: unknown; fact: unknown; source: unknown }>(
    "SELECT CAST(id AS TEXT) AS id, subject, fact, source FROM memory",
  );
  for (const row of rows.iterate()) if (holdsCredential(row)) credentials.push(row.id);
  const trashed = store.column<string>("SELECT id FROM memtend_trash");
  const lineOf = (id: string) => store.value<string>("SELECT substr(source, 6) FROM memory WHERE id = ?", id) ?? id;

  const found: [topic: string, ids: string[], sentence: (count: number) => string][] = [
    ["credentials", credentials, (count) => `${counted(count, "fact holds", "facts hold")} a credential`],
    [
      "expired",
      where("{expired m}"),
      (count) => `${counted(count, "expired fact is", "expired facts are")} still stored`,
    ],
    ["duplicates", copies, (count) => `${counted(count, "fact is a duplicate", "facts are duplicates")} of another`],
    [
      "untrusted",
      where(`${current} AND {untrusted m.source}`),
      (count) => `${counted(count, "fact")} came from a tool or the web`,
    ],
    [
      "unreadable-expiry",
      where("{unreadable m.expires_at}"),
      (count) => `${counted(count, "fact has", "facts have")} an expiry that can't be read`,
    ],
    ["trash", trashed, (count) => `${counted(count, "removed fact")} can still be read in memtend's trash`],
  ];
  return {
    ages: byAge ?? {},
    findings: found
      .filter(([, ids]) => ids.length > 0)
      .map(([topic, ids, sentence]) => ({
        topic,
        count: ids.length,
        text: `${sentence(ids.length)}.`,
        ids: ids.slice(0, EXAMPLES),
        ...(store.entry.kind === "notes" && { lines: ids.slice(0, EXAMPLES).map(lineOf) }),
      })),
  };
}

export function describeAges({ ages }: Audit): string {
  return Object.entries(ages)
    .filter(([, count]) => count > 0)
    .map(([age, count]) => `${age}: ${figure(count)}`)
    .join("; ");
}
