import { type Finding, findingOf } from "../../checks/findings.js";
import { Reader } from "../../checks/reader.js";
import type { Config } from "../../config/schema.js";
import { noteUseRecording } from "../../facts/use.js";
import { catchUp } from "../../search/open.js";
import type { Store } from "../../stores/sqlite/store.js";
import { counted, figure, span } from "../../text/figures.js";
import { type JobOptions, type JobResult, type Run, runJob } from "../job.js";
import { applyCheck } from "./apply.js";
import { planCheck } from "./plan.js";

const CAUSES_LOGGED = 10;

export interface CheckReport {
  store: string;
  watched: number;
  confirmed: number;
  /** The ids that this run held, and those that it released. */
  held: string[];
  released: string[];
  /** All that is open, from this run or an earlier one. */
  findings: Finding[];
}

/** Compares every watched fact with its evidence. It confirms, holds and releases; it never rewrites or deletes. */
export function check(config: Config, options: JobOptions = {}): Promise<JobResult<CheckReport[]>> {
  return runJob("check", config, options, (run) => {
    const reader = new Reader(config);
    return run.eachStore((store) => checkStore(run, store, reader));
  });
}

async function checkStore(run: Run, store: Store, reader: Reader): Promise<CheckReport> {
  const start = performance.now();
  const plan = await planCheck(store, reader);
  const { confirmed, held, released, blocked } = await applyCheck(store, plan);
  // This is the index's nightly catch-up, since prune has no time for it.
  catchUp(store);
  noteUseRecording(store);
  const findings = plan.outcomes.filter(({ row }) => row.finding !== null).map(({ row }) => findingOf(row));

  const count = (verdict: string) => plan.outcomes.filter((outcome) => outcome.verdict === verdict).length;
  const figures = Object.entries({
    confirmed: confirmed.size,
    held: count("mismatch"),
    released: released.size,
    changed: count("changed"),
    unreadable: count("unreadable"),
    "with an idle watch": count("lapsed"),
  }).flatMap(([what, number]) => (number > 0 ? [`${figure(number)} ${what}`] : []));
  const checked = `${counted(plan.outcomes.length, "watched fact")}${figures.length > 0 ? ` (${figures.join(", ")})` : ""}`;
  run.log(
    "info",
    `${store.name}: checked ${checked} in ${span(performance.now() - start)}${run.dryRun ? "; a dry run, so nothing was changed" : ""}`,
  );

  for (const [place, cause] of [...plan.causes].slice(0, CAUSES_LOGGED))
    run.log("warning", `${store.name}: cannot read ${place}: ${cause}`);
  if (blocked.length > 0) {
    run.needsPerson(
      `${store.name}: a constraint or trigger of your own kept ${counted(blocked.length, "fact")} from being confirmed, such as ${blocked[0]}`,
    );
  }
  if (findings.length > 0) {
    run.needsPerson(
      `${store.name}: ${counted(findings.length, "watched fact needs", "watched facts need")} a look; see: memtend watches`,
    );
  }
  return {
    store: store.name,
    watched: plan.outcomes.length,
    confirmed: confirmed.size,
    held: [...held],
    released: [...released],
    findings,
  };
}
