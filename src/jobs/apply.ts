import { Exit, type ExitCode, worstExit } from "../base/errors.js";
import type { Config } from "../config/schema.js";
import { finishErasures } from "./erase/finish.js";
import { type JobOptions, Run } from "./job.js";

export interface ApplyOptions extends JobOptions {
  /** Take it that a store which has lost all its facts is meant to be empty. */
  acceptEmpty?: boolean | undefined;
}

export interface Applied {
  store: string;
  made: number;
  /** The store had changed there meanwhile, or refused. */
  dropped: number;
  waiting: number;
  /** Why changes still wait. */
  reason: string | null;
}

/** Makes the changes that wait for a store of another kind. A store that fails is logged, and doesn't stop the rest. */
export async function apply(
  config: Config,
  options: ApplyOptions = {},
): Promise<{ exitCode: ExitCode; stores: Applied[] }> {
  const { applyWaiting } = await import("../stores/mirror/sync.js");
  const run = new Run("prune", config, options);
  const { dryRun, log } = run;
  const stores: Applied[] = [];
  for (const entry of run.stores.filter(({ kind }) => kind !== "sqlite")) {
    try {
      const applied = await applyWaiting(config, entry, { dryRun, acceptEmpty: options.acceptEmpty, log });
      stores.push({ store: entry.name, ...applied });
    } catch (error) {
      run.fail(error, `change store "${entry.name}"`);
    }
  }
  // This may be the only moment at which a Python agent's lock is free. It comes last, since a change takes a backup.
  await finishErasures(run);
  const waits = !dryRun && stores.some(({ waiting }) => waiting > 0);
  return { exitCode: worstExit([run.exitCode, waits ? Exit.attention : Exit.done]), stores };
}
