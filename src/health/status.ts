import { backupHealth, describeBackupHealth } from "../backups/health.js";
import { explain, oneLine } from "../base/errors.js";
import { chooseStores } from "../config/load.js";
import { aimed, pastedCommand } from "../config/pasted-command.js";
import type { Config, StoreConfig } from "../config/schema.js";
import { pendingNotices } from "../state/notices.js";
import { causesOf } from "../state/runs.js";
import { readState } from "../state/state.js";
import { placeOf } from "../stores/mirror/mirror.js";
import { standing } from "../stores/mirror/standing.js";
import { withStore } from "../stores/open.js";
import { formatVersion, viewState } from "../stores/sqlite/objects.js";
import type { Store } from "../stores/sqlite/store.js";
import { pendingWork } from "../stores/sqlite/tend.js";
import { type JobStatus, jobStatuses } from "./jobs.js";

export interface StoreStatus {
  store: string;
  kind: string;
  /** For a server, its address. */
  path: string;
  /** Null if the store can't be read. */
  facts: Record<"total" | "live" | "held" | "expired" | "replaced" | "trash", number> | null;
  adopted_at: string | null;
  notes: string[];
  problems: string[];
}

export interface Status {
  /** False if something needs a person; `alerts` and `problems` say what. */
  ok: boolean;
  /** Alerts that could not be mailed. */
  alerts: string[];
  problems: string[];
  config: { file: string | null; origin: string; state_dir: string };
  stores: StoreStatus[];
  jobs: JobStatus[];
  backup: { dir: string; count: number; newest: string | null; age_ms: number | null };
}

/** How the stores, the jobs and the backups stand. It changes nothing. */
export async function status(config: Config, options: { store?: string | undefined } = {}): Promise<Status> {
  const stores: StoreStatus[] = [];
  for (const entry of chooseStores(config, options.store)) stores.push(await storeStatus(config, entry));
  const jobs = jobStatuses(config, stores.flatMap((store) => store.adopted_at ?? []).sort()[0]);
  const health = backupHealth(config);
  const backups = describeBackupHealth(health);
  const backupHasRun = jobs.some(
    ({ job, result }) => job === "backup" && result !== "never run" && result !== "running",
  );

  const alerts = readState(config, pendingNotices)
    .filter(({ level }) => level === "error")
    .map(({ at, text }) => `${at}: ${text}`);
  const ofStores = stores.flatMap((store) => store.problems).map((line) => aimed(config, line));
  const problems = [
    ...ofStores,
    ...failedJobs(jobs, ofStores),
    ...jobs.flatMap((job) => jobProblems(config, job)),
    ...(backups.ok || !backupHasRun ? [] : backups.lines)
      .filter((line) => line.includes("memtend "))
      .map((line) => aimed(config, line)),
  ];
  return {
    ok: alerts.length + problems.length === 0,
    alerts,
    problems,
    config: { file: config.file ?? null, origin: config.origin, state_dir: config.state_dir },
    stores,
    jobs,
    backup: {
      dir: config.backup.dir,
      count: health.count,
      newest: health.newest?.name ?? null,
      age_ms: health.newest?.age ?? null,
    },
  };
}

/** One line a cause, however many jobs it stopped. `told` are the problems already listed. */
function failedJobs(jobs: JobStatus[], told: string[]): string[] {
  const byCause = new Map<string, string[]>();
  for (const { job, summary } of jobs.filter(({ result }) => result === "failed")) {
    const causes = causesOf(summary);
    for (const cause of new Set(causes.length > 0 ? causes : [summary ?? ""]))
      byCause.set(cause, [...(byCause.get(cause) ?? []), job]);
  }
  return [...byCause].map(
    ([cause, names]) =>
      `The last ${new Intl.ListFormat("en-GB").format(names)} failed${told.includes(cause) ? " for that reason." : `: ${cause}`}`,
  );
}

function jobProblems(config: Config, { job, result, overdue }: JobStatus): string[] {
  const run = pastedCommand(config, undefined, [job]);
  if (result === "failed") return [];
  if (result === "killed") return [`The last ${job} was killed before it ended. Run: ${run}`];
  return overdue
    ? [`The ${job} job is overdue. Run it (${run}), and see why: ${pastedCommand(config, undefined, ["doctor"])}`]
    : [];
}

async function storeStatus(config: Config, entry: StoreConfig): Promise<StoreStatus> {
  const base = { store: entry.name, kind: entry.kind, path: placeOf(entry) };
  try {
    return { ...base, ...(await withStore(config, entry, { doing: "read", dryRun: true }, describeStore)) };
  } catch (error) {
    const problems = [oneLine(explain(error, `read store "${entry.name}"`))];
    return { ...base, facts: null, adopted_at: null, notes: [], problems };
  }
}

function describeStore(store: Store): Omit<StoreStatus, "store" | "kind" | "path"> {
  const facts = {
    total: 0,
    live: 0,
    held: 0,
    expired: 0,
    replaced: 0,
    trash: store.value<number>("SELECT count(*) FROM memtend_trash") ?? 0,
  };
  const states = store.prepare<{ state: "live" | "held" | "expired" | "replaced"; count: number }>(
    "SELECT {state m} AS state, count(*) AS count FROM memory AS m GROUP BY 1",
  );
  for (const { state, count } of states.all()) {
    facts[state] = count;
    facts.total += count;
  }
  const command = (...words: string[]) => pastedCommand(store.config, store.name, words);
  if (formatVersion(store) === 0) {
    return { facts, adopted_at: null, notes: [`It is not adopted yet. Run: ${command("init")}`], problems: [] };
  }
  const problems = [
    ...(pendingWork(store).length > 0
      ? [
          `Store "${store.name}" needs a repair, which the next job makes. To make it now: ${command("doctor", "--fix")}`,
        ]
      : []),
    ...(viewState(store) === "theirs-without-rules"
      ? [`Your own live_memory in store "${store.name}" lacks memtend's rules. See them: ${command("doctor")}`]
      : []),
  ];
  const { faults = [], notes = [] } = standing(store) ?? {};
  const adopted_at = store.meta<string>("adopted_at") ?? null;
  return {
    facts,
    adopted_at,
    notes,
    problems: [...problems, ...faults],
  };
}
