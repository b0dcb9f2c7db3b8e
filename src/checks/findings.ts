import { readState } from "../state/state.js";
import type { Store } from "../stores/sqlite/store.js";
import { counted } from "../text/figures.js";
import { shellWord } from "../text/shell.js";
import type { Evidence, FindingKind } from "./evidence.js";
import { FAILURES_BEFORE_REVIEW } from "./limits.js";

/** Something that a check found and nobody has settled. Its evidence is for people, never for the agent. */
export interface Finding {
  id: string;
  /** A `mismatch` goes with a hold. A `lapsed` watch was set on other text, or not by this installation. */
  kind: FindingKind;
  /** The file or probe, in words. */
  evidence: string;
  expect: string | null;
  before: string | null;
  now: string | null;
  error: string | null;
  failures: number;
  since: string;
  /** Whether it puts its fact at the front of review. */
  queued: boolean;
  /** Whether a digest has carried it. */
  reported: boolean;
}

export function findingOf(row: Evidence): Finding {
  const { id, place, expect, before, now, error, failures } = row;
  const kind = row.finding as FindingKind;
  const queued = kind !== "unreadable" || failures >= FAILURES_BEFORE_REVIEW;
  return {
    id,
    kind,
    evidence: place,
    expect,
    before,
    now,
    error,
    failures,
    since: row.since as string,
    queued,
    reported: row.reported === 1,
  };
}

/** The open findings on a store's live and held facts, or on one of them, most urgent first. */
export function checkFindings(store: Store, only?: string): Finding[] {
  const rows = readState(store.config, (state) =>
    state
      .prepare<[string], Evidence>(
        `SELECT * FROM evidence INDEXED BY evidence_finding WHERE store = ? AND finding IS NOT NULL
         ORDER BY finding <> 'mismatch', finding <> 'changed', since, id`,
      )
      .all(store.name),
  );
  const current = ({ id, finding }: Evidence) =>
    store.value("SELECT {state m} IN ('live', 'held') FROM memory AS m WHERE id = ?", id) === 1 &&
    (finding !== "mismatch" || hasCheckHold(store, id));
  return rows.filter((row) => (only ?? row.id) === row.id && current(row)).map(findingOf);
}

function hasCheckHold(store: Store, id: string): boolean {
  return store.value("SELECT 1 FROM memtend_hold WHERE id = ? AND reason = 'check'", id) === 1;
}

/** One sentence, with what was seen then and now. It holds stored text. */
export function describeFinding({ id, kind, evidence, expect, before, now, error, failures }: Finding): string {
  const quoted = (text: string | null) => (text ? `"${text}"` : "nothing");
  const seen =
    before === null ? `it shows ${quoted(now)}` : `it showed ${quoted(before)}, and now shows ${quoted(now)}`;
  if (kind === "mismatch")
    return `${evidence} ${before === null ? "does not show" : "no longer shows"} "${expect}": ${seen}.`;
  if (kind === "changed") return `${evidence} has changed: ${seen}.`;
  if (kind === "unreadable") return `${evidence} could not be read (${counted(failures, "check")} in a row): ${error}.`;
  return `Its watch on ${evidence} is idle: it was set on other text, or not by this installation. To use it: memtend watch ${shellWord(id)} --renew`;
}

function updateEach(store: Store, sql: string, rows: unknown[][]): void {
  if (store.dryRun || rows.length === 0) return;
  readState(store.config, (state) => {
    const update = state.prepare(sql);
    state.transaction(() => {
      for (const row of rows) update.run(store.name, ...row);
    })();
  });
}

export function markFindingsReported(store: Store, findings: Finding[]): void {
  updateEach(
    store,
    "UPDATE evidence SET reported = 1 WHERE store = ? AND id = ? AND finding = ? AND since = ?",
    findings.map(({ id, kind, since }) => [id, kind, since]),
  );
}

/**
 * Someone has confirmed or approved these facts. Changed evidence becomes the evidence to compare with, and evidence
 * that contradicts a fact no longer holds it until it changes again. A fact that a check still holds is passed over.
 */
export function settleFindings(store: Store, ids: string[]): void {
  updateEach(
    store,
    `UPDATE evidence SET
       before_hash = iif(finding = 'changed', now_hash, before_hash), before = iif(finding = 'changed', now, before),
       excused = excused OR finding = 'mismatch', finding = NULL, since = NULL, reported = 0
     WHERE store = ? AND id = ? AND finding IS NOT NULL`,
    ids.filter((id) => !hasCheckHold(store, id)).map((id) => [id]),
  );
}
