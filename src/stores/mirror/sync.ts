import { explain } from "../../base/errors.js";
import { pastedCommand } from "../../config/pasted-command.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { counted } from "../../text/figures.js";
import type { Store } from "../sqlite/store.js";
import { type Mirror, mirrorOf } from "./mirror.js";
import { type MirrorOptions, openMirror } from "./open.js";
import { pull } from "./pull.js";
import { push } from "./push.js";
import { waitingChanges } from "./standing.js";
import { publishVerdicts } from "./verdicts.js";

/** The log's head at each mirror's last push. */
const pushedAt = new WeakMap<Mirror, number>();

/** Opens a mirror, and tries what earlier commands left waiting. If that fails, this command still goes on. */
export async function openMirrored(config: Config, entry: StoreConfig, options: MirrorOptions): Promise<Store> {
  const mirror = await openMirror(config, entry, options);
  const { store } = mirror;
  if (!options.offline && !store.dryRun && store.value("SELECT 1 FROM mirror_change")) {
    try {
      await mirror.exclusively(() => push(mirror));
    } catch (error) {
      const { message, next } = explain(error, `change store "${entry.name}"`);
      options.log("warning", `${message} ${next}`);
    }
  }
  pushedAt.set(mirror, store.logHead());
  return store;
}

export async function refreshMirrored(store: Store): Promise<void> {
  const mirror = mirrorOf(store);
  try {
    await mirror.exclusively(() => pull(mirror));
  } catch (error) {
    throw explain(error, `read store "${store.name}"`);
  }
}

export async function flushMirrored(store: Store): Promise<void> {
  const mirror = mirrorOf(store);
  const due = !store.dryRun && pushedAt.get(mirror) !== store.logHead() && store.value("SELECT 1 FROM mirror_change");
  if (due) await mirror.exclusively(() => push(mirror));
  await publishVerdicts(mirror);
  if (!due) return;
  pushedAt.set(mirror, store.logHead());
  const { count, reason } = waitingChanges(store);
  if (count === 0) return;
  const apply = pastedCommand(store.config, store.name, ["apply"]);
  mirror.log(
    "warning",
    `${store.name}: ${counted(count, "change")} not made in the store yet: ${reason}. Then run: ${apply}`,
  );
}

export async function applyWaiting(config: Config, entry: StoreConfig, options: MirrorOptions) {
  // A dry run keeps what it pulls, so it must not be the one to accept an empty store.
  const mirror = await openMirror(config, entry, { ...options, offline: options.dryRun && options.acceptEmpty });
  try {
    const made = options.dryRun ? 0 : await mirror.exclusively(() => push(mirror));
    await publishVerdicts(mirror);
    const { count, reason } = waitingChanges(mirror.store);
    return { made, dropped: mirror.dropped, waiting: count, reason: count > 0 ? reason : null };
  } finally {
    mirror.store.close();
  }
}
