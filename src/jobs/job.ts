import { existsSync } from "node:fs";
import { Exit, type ExitCode, explain, messageOf, oneLine, worstExit } from "../base/errors.js";
import { type Log, silent } from "../base/log.js";
import { chooseStores } from "../config/load.js";
import { aimed } from "../config/pasted-command.js";
import type { Config, StoreConfig } from "../config/schema.js";
import { screen } from "../facts/screen.js";
import { withLock } from "../state/lock.js";
import { CAUSE, finishRun, type JobName, startRun } from "../state/runs.js";
import { withState } from "../state/state.js";
import { withStore } from "../stores/open.js";
import { connect } from "../stores/sqlite/connect.js";
import type { Store } from "../stores/sqlite/store.js";
import { counted } from "../text/figures.js";

export interface JobOptions {
  dryRun?: boolean | undefined;
  /** Only this store. */
  store?: string | undefined;
  log?: Log | undefined;
}

export interface JobResult<Report> {
  job: JobName;
  exitCode: ExitCode;
  /** The run's journal lines. */
  lines: string[];
  /** Absent if the job failed as a whole. */
  report?: Report;
}

/** One run of one job, as its work sees it. */
export class Run {
  readonly job: JobName;
  readonly config: Config;
  readonly dryRun: boolean;
  readonly stores: StoreConfig[];
  readonly lines: string[] = [];
  /** Those of the lines that say why the run fails. */
  readonly failures: string[] = [];
  exitCode: ExitCode = Exit.done;
  readonly #log: Log;

  constructor(job: JobName, config: Config, options: JobOptions) {
    this.job = job;
    this.config = config;
    this.dryRun = options.dryRun ?? false;
    this.stores = chooseStores(config, options.store);
    this.#log = options.log ?? silent;
  }

  /** Writes to the journal and to the run's record. */
  readonly log: Log = (level, text) => {
    const line = aimed(this.config, text);
    this.lines.push(line);
    if (level === "error") this.failures.push(line);
    this.#log(level, line);
  };

  /** The job goes on, and exits 3. */
  needsPerson(line: string): void {
    this.log("warning", line);
    this.exitCode = worstExit([this.exitCode, Exit.attention]);
  }

  /** The job goes on, and fails. `doing` completes "cannot ...". */
  fail(error: unknown, doing: string): void {
    const explained = explain(error, doing);
    this.log("error", oneLine(explained));
    this.exitCode = worstExit([this.exitCode, explained.exitCode]);
  }

  /** Opens a store the way every job does: adopted, repaired, audited and screened. */
  withStore<T>(entry: StoreConfig, work: (store: Store) => T | Promise<T>): Promise<T> {
    const options = { dryRun: this.dryRun, audit: true, log: this.log, doing: verbs[this.job] };
    return withStore(this.config, entry, options, async (store) => {
      const held = this.dryRun ? 0 : await screen(store);
      if (held > 0)
        this.log(
          "warning",
          `${store.name}: held ${counted(held, "fact")} for what the text contains; see: memtend review`,
        );
      return work(store);
    });
  }

  /** Runs `work` on each store. One that fails doesn't stop the others. */
  async eachStore<T>(work: (store: Store) => T | Promise<T>): Promise<T[]> {
    const results: T[] = [];
    for (const entry of this.stores) {
      try {
        results.push(await this.withStore(entry, work));
      } catch (error) {
        this.fail(error, `${verbs[this.job]} store "${entry.name}"`);
      }
    }
    return results;
  }
}

const verbs: Record<JobName, string> = { backup: "back up", check: "check", prune: "prune", digest: "report on" };

/** Runs a job alone under its lock, records the run, and sends its heartbeat. A dry run does none of the three. */
export async function runJob<Report>(
  job: JobName,
  config: Config,
  options: JobOptions,
  work: (run: Run) => Promise<Report>,
): Promise<JobResult<Report>> {
  const run = new Run(job, config, options);
  let report: Report | undefined;
  const attempt = async (step: () => Promise<void>) => step().catch((error) => run.fail(error, `run the ${job} job`));
  const perform = () =>
    attempt(async () => {
      report = await work(run);
    });

  if (run.dryRun) await perform();
  else {
    await attempt(async () => {
      // A mistyped --db must not leave a state folder beside a file that is no store.
      if (config.file === undefined && !existsSync(config.state_dir))
        for (const entry of run.stores) if (entry.kind === "sqlite") connect(config, entry, true).close();
      await withLock(config, job, async () => {
        const seq = withState(config, (state) => startRun(state, job));
        await perform();
        const summary = run.lines.map((line) => (run.failures.includes(line) ? CAUSE + line : line)).join("\n");
        withState(config, (state) => finishRun(state, seq, run.exitCode, summary));
      });
    });
    if (run.exitCode === Exit.done || run.exitCode === Exit.attention) await beat(run);
  }
  return { job, exitCode: run.exitCode, lines: run.lines, ...(report !== undefined && { report }) };
}

async function beat(run: Run): Promise<void> {
  const url = run.config[run.job].heartbeat;
  if (!url) return;
  try {
    const { default: retry } = await import("p-retry");
    await retry(
      async () => {
        const response = await fetch(url, { signal: AbortSignal.timeout(10_000) });
        await response.body?.cancel();
        if (!response.ok) throw new Error(`HTTP ${response.status}`);
      },
      { retries: 2 },
    );
  } catch (error) {
    // fetch says only "fetch failed", and gives the reason as the cause.
    const reason = messageOf((error as Error).cause ?? error) || messageOf(error);
    // The URL's path is its secret, so only the host is named.
    run.log(
      "warning",
      `the heartbeat to ${new URL(url).host} failed: ${reason.replaceAll(url, "its URL")}. Check \`heartbeat\` under [${run.job}].`,
    );
  }
}
