import type { Config } from "../../config/schema.js";
import { isWritable } from "../../config/sections/store.js";
import { addNotice } from "../../state/notices.js";
import { withState } from "../../state/state.js";
import type { Store } from "../../stores/sqlite/store.js";
import { maskFact } from "../../text/credentials.js";
import { counted, figure, span } from "../../text/figures.js";
import { shown } from "../../text/shown.js";
import { finishErasures } from "../erase/finish.js";
import { type JobOptions, type JobResult, type Run, runJob } from "../job.js";
import { applyPlan } from "./apply.js";
import { finishCheckpoint } from "./checkpointer.js";
import { clockIsSettled, undoFuturePrunes } from "./clock.js";
import { runExtraSql } from "./extra-sql.js";
import { planPrune } from "./plan.js";
import { oldTrash, sweep } from "./sweep.js";

/** Counting live facts reads the whole table, which a night's prune of a larger store should not. */
const COUNT_LIVE_UP_TO = 50_000;
const PREVIEW_ROWS = 1000;

export interface PruneReport {
  store: string;
  expired: number;
  history: number;
  /** Sent to the trash by `extra_sql`. */
  extra: number;
  /** Old trash, deleted for good. */
  deleted: number;
  /** Put back, because the clock was ahead when they were pruned. */
  returned: number;
  /** Facts that the user's own foreign key or trigger keeps. */
  blocked: string[];
  /** In a dry run or a read-only store: the first 1,000 facts that would go. */
  facts?: { id: string; subject: string; fact: string; reason: string }[];
}

/** Moves expired facts and old history to the trash, and deletes old trash. */
export function prune(config: Config, options: JobOptions = {}): Promise<JobResult<PruneReport[]>> {
  return runJob("prune", config, options, async (run) => {
    const deadline = performance.now() + config.prune.time_limit;
    const reports = await run.eachStore((store) => pruneStore(run, store, deadline));
    await finishErasures(run);
    return reports;
  });
}

async function pruneStore(run: Run, store: Store, deadline: number): Promise<PruneReport> {
  const began = performance.now();
  const tell = (line: string) => withState(run.config, (state) => addNotice(state, "warning", line));
  store.db.exec("PRAGMA cache_size = -131072");
  // Each batch's statement journal would otherwise go through a temporary file. This drops a dry run's stand-in tables.
  if (!store.dryRun && store.entry.kind === "sqlite") store.db.exec("PRAGMA temp_store = MEMORY");
  // A commit lost to a power cut is only a prune to repeat.
  if (store.value("PRAGMA journal_mode") === "wal") store.db.exec("PRAGMA synchronous = NORMAL");
  const writable = isWritable(store.entry);

  const report: PruneReport = {
    store: store.name,
    expired: 0,
    history: 0,
    extra: 0,
    deleted: 0,
    returned: 0,
    blocked: [],
  };
  let unreached = 0;
  if (store.dryRun) {
    const { expired, history } = planPrune(store);
    Object.assign(report, { expired, history, deleted: oldTrash(store).length, facts: preview(store) });
  } else {
    report.returned = await undoFuturePrunes(store);
    if (report.returned > 0) {
      const line = `${store.name}: put back ${counted(report.returned, "fact")} pruned while the clock was ahead`;
      run.log("warning", line);
      tell(`${line}.`);
    }
    if (writable) {
      const { unreached: left, ...applied } = await applyPlan(store, planPrune(store), deadline);
      Object.assign(report, applied);
      unreached = left;
    } else {
      const { expired, history } = planPrune(store);
      Object.assign(report, { expired, history, facts: preview(store) });
    }
    if (clockIsSettled(store)) report.deleted = await sweep(store, deadline);
    else
      run.log(
        "warning",
        `${store.name}: the clock has jumped since the last prune, so old trash stays for another day`,
      );
  }

  const { extra_sql, time_limit } = run.config.prune;
  const inTime = performance.now() < deadline;
  try {
    if (extra_sql && inTime && store.entry.kind === "sqlite")
      report.extra = await runExtraSql(store, extra_sql, deadline);
  } catch (error) {
    run.fail(error, `run ${extra_sql}`);
  }
  // Deleted text stays in the WAL until that is emptied. If a reader is in the way, the agent's writes overwrite it.
  if (report.deleted > 0 && !store.dryRun) finishCheckpoint(store, "TRUNCATE");

  run.log("info", summary(store, report, performance.now() - began));
  if (report.blocked.length > 0) {
    const some = report.blocked.slice(0, 5).join(", ") + (report.blocked.length > 5 ? ", ..." : "");
    const line = `${store.name}: skipped ${counted(report.blocked.length, "fact")} that your own foreign keys or triggers keep (${some}). Remove what refers to each, then run: memtend prune`;
    run.needsPerson(line);
    tell(line);
  }
  if (unreached > 0 || (extra_sql && !inTime)) {
    const cause = inTime ? "because the store's schema changed" : `at the time limit of ${span(time_limit)}`;
    run.needsPerson(
      `${store.name}: stopped ${cause}, with ${counted(unreached, "fact")} still due. To carry on now: memtend prune`,
    );
  }
  return report;
}

function preview(store: Store): NonNullable<PruneReport["facts"]> {
  return store
    .prepare<Record<"id" | "subject" | "fact" | "reason", string>>(
      `SELECT l.id, subject, fact, l.reason FROM temp.leaving AS l CROSS JOIN memory AS m ON m.${store.rowKey()} = l.key ORDER BY l.n LIMIT ?`,
    )
    .all(PREVIEW_ROWS)
    .map(({ id, subject, fact, reason }) => ({
      id: shown(id),
      subject: shown(subject),
      fact: shown(maskFact(String(subject), String(fact ?? ""))),
      reason,
    }));
}

function summary(store: Store, { expired, history, extra, deleted }: PruneReport, took: number): string {
  const reasons = [
    `${figure(expired)} expired`,
    `${figure(history)} replaced over ${span(store.config.prune.history)} ago`,
  ];
  if (extra > 0) reasons.push(`${figure(extra)} by extra_sql`);
  const stored = store.value<number>("SELECT count(*) FROM memory") ?? 0;
  const left =
    stored > COUNT_LIVE_UP_TO
      ? `${figure(stored)} stored`
      : `${figure(store.value<number>("SELECT count(*) FROM memory AS m WHERE {live m}") ?? 0)} live`;
  return [
    `${store.name}: ${!isWritable(store.entry) ? "read-only, so it would prune" : store.dryRun ? "would prune" : "pruned"} ${counted(expired + history + extra, "fact")} (${reasons.join(", ")})`,
    ...(deleted > 0 ? [`${store.dryRun ? "would delete" : "deleted"} ${figure(deleted)} from the trash`] : []),
    left,
    `in ${span(took)}`,
  ].join(", ");
}
