import { Exit, type ExitCode, explain, worstExit } from "../base/errors.js";
import { silent } from "../base/log.js";
import { chooseStores } from "../config/load.js";
import type { Config } from "../config/schema.js";
import type { JobOptions } from "./job.js";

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
  const { dryRun, acceptEmpty, log = silent } = options;
  const { applyWaiting } = await import("../stores/mirror/sync.js");
  const stores: Applied[] = [];
  const codes: ExitCode[] = [];
  for (const entry of chooseStores(config, options.store).filter(({ kind }) => kind !== "sqlite")) {
    try {
      const applied = await applyWaiting(config, entry, { dryRun, acceptEmpty, log });
      stores.push({ store: entry.name, ...applied });
      if (applied.waiting > 0 && !dryRun) codes.push(Exit.attention);
    } catch (error) {
      const { message, next, exitCode } = explain(error, `change store "${entry.name}"`);
      log("error", `${message} ${next}`);
      codes.push(exitCode);
    }
  }
  return { exitCode: worstExit(codes), stores };
}
