import { closeSync, existsSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { codeOf, explain, MemtendError } from "../../base/errors.js";
import type { Log } from "../../base/log.js";
import { migrations } from "../../base/sql-files.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { addNotice } from "../../state/notices.js";
import { getSetting, stateFolder, withState } from "../../state/state.js";
import { openAdapter } from "../kinds.js";
import { adoptionKey, installInto } from "../sqlite/adopt.js";
import { connect } from "../sqlite/connect.js";
import { formatVersion } from "../sqlite/objects.js";
import type { Store } from "../sqlite/store.js";
import { standIn, tend } from "../sqlite/tend.js";
import { Mirror, mirrorPath } from "./mirror.js";
import { type PullOptions, pull } from "./pull.js";
import { refuseChanges } from "./read-only.js";

export interface MirrorOptions extends Pick<PullOptions, "acceptEmpty"> {
  dryRun?: boolean | undefined;
  offline?: boolean | undefined;
  log: Log;
}

/** Opens a store's mirror, creating it if need be, and pulls. A dry run creates none that outlasts it. */
export async function openMirror(config: Config, entry: StoreConfig, options: MirrorOptions): Promise<Mirror> {
  const mirror = await connectMirror(config, entry, options);
  const { own, store } = mirror;
  try {
    if (formatVersion(own) > 0 && !store.dryRun) await tend(own, options.log);
    if (!options.offline || formatVersion(own) === 0) {
      await mirror.exclusively(async () => {
        await pull(mirror, options);
        if (formatVersion(own) === 0 && !mirror.throwaway) adopt(mirror);
      });
    }
    if (store.dryRun) standIn(store);
    if (!mirror.writable) refuseChanges(store);
    return mirror;
  } catch (error) {
    store.close();
    throw explain(error, `read store "${entry.name}"`);
  }
}

async function connectMirror(config: Config, entry: StoreConfig, options: MirrorOptions): Promise<Mirror> {
  const adapter = await openAdapter(config, entry);
  const kept = mirrorPath(config, entry);
  const scratch = options.dryRun && !existsSync(kept) ? mkdtempSync(join(tmpdir(), "memtend-")) : undefined;
  const path = scratch ? join(scratch, "mirror.db") : kept;
  try {
    if (!scratch) stateFolder(config, "mirrors");
    createPrivately(path);
  } catch (error) {
    throw explain(error, `create the mirror of store "${entry.name}"`);
  }
  const store = connect(config, entry, options.dryRun, path);
  store.onClose(() => {
    if (scratch) rmSync(scratch, { recursive: true, force: true });
    Promise.resolve(adapter.close?.()).catch(() => {});
  });
  const mirror = new Mirror(store, adapter, options.log, scratch !== undefined);
  try {
    if (scratch) store.db.exec("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF");
    migrate(mirror.own);
    return mirror;
  } catch (error) {
    store.close();
    throw explain(error, `open the mirror of store "${entry.name}"`);
  }
}

/** Never opens a file that exists, which would drop this process's locks on it. */
function createPrivately(path: string): void {
  try {
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
}

function migrate(own: Store): void {
  const steps = migrations("mirror");
  const newest = steps.at(-1)?.version ?? 0;
  const version = () => own.value<number>("PRAGMA user_version") ?? 0;
  if (version() === newest) return;
  if (version() > newest) {
    throw new MemtendError(
      `${own.db.name} was written by a newer memtend.`,
      "Upgrade memtend, then run the command again.",
    );
  }
  own.transact(() => {
    const current = version();
    for (const step of steps) if (step.version > current) own.db.exec(own.expand(step.sql));
    own.db.pragma(`user_version = ${newest}`);
  });
}

/** The first pull comes before the triggers, so that what it finds is adopted, not reported as new. */
function adopt({ own, log }: Mirror): void {
  withState(own.config, (state) => {
    if (!getSetting(state, adoptionKey(own))) return;
    const sentence =
      "its mirror was missing, so memtend made a new one. Approvals, watches and unreported changes went with the old.";
    log("warning", `${own.name}: ${sentence}`);
    addNotice(state, "warning", `Store "${own.name}": ${sentence}`);
  });
  installInto(own);
}
