import type { Log } from "../../base/log.js";
import { stamp } from "../../base/time.js";
import { withLock } from "../../state/lock.js";
import { getSetting, readState } from "../../state/state.js";
import { counted } from "../../text/figures.js";
import { adoptionKey, backUpPlain, installInto, pretendAdopted } from "./adopt.js";
import {
  brokenTriggers,
  formatVersion,
  installObjects,
  migrate,
  missingTables,
  newestVersion,
  recreateTables,
  standInTables,
  viewState,
} from "./objects.js";
import { type Gap, reconcile, unloggedRows } from "./reconcile.js";
import { expandRules } from "./rules.js";
import { requireShape } from "./shape.js";
import type { Store } from "./store.js";

/** What {@link tend} would do to a store, in words; empty when it is adopted and whole. */
export function pendingWork(store: Store): string[] {
  const version = formatVersion(store);
  if (version === 0) return ["it is not adopted"];
  const configured = store.untrusted;
  const installed = installedPatterns(store);
  // Without a config file, the store's own rules stand: they may be another config's.
  const rulesDiffer = store.config.file !== undefined && String(installed) !== String(configured);
  store.untrusted = installed;
  const work = [
    ...(version < newestVersion() ? ["its format is an older one"] : []),
    ...[...missingTables(store, version), ...brokenTriggers(store)].map((name) => `${name} is missing or altered`),
    ...(viewState(store) === "replaceable" ? ["live_memory lacks memtend's rules"] : []),
    ...(rulesDiffer ? ["[trust] has changed"] : []),
    ...(store.meta("gap") ? ["a repair was interrupted"] : []),
  ];
  if (rulesDiffer) store.untrusted = configured;
  return work;
}

function installedPatterns(store: Store): readonly string[] {
  const stored = store.meta<string>("untrusted");
  return stored === undefined ? store.untrusted : (JSON.parse(stored) as string[]);
}

/** Readies a store for statements that use memtend's tables, without changing its file. */
export function standIn(store: Store): void {
  requireShape(store);
  const version = formatVersion(store);
  if (version === 0) {
    pretendAdopted(store);
    return;
  }
  if (store.config.file === undefined) store.untrusted = installedPatterns(store);
  const missing = missingTables(store, version);
  if (missing.length > 0) recreateTables(store, missing, version, true);
  standInTables(store, version);
}

/** Adopts a plain store, migrates an older one, and repairs what an agent's migration dropped. */
export async function tend(store: Store, log: Log): Promise<void> {
  requireShape(store);
  if (pendingWork(store).length === 0) return;
  await withLock(store.config, "adoption", async () => {
    const known = () => readState(store.config, (state) => getSetting(state, adoptionKey(store)));
    if (formatVersion(store) === 0 && !known()) {
      const backup = await backUpPlain(store);
      installInto(store);
      log("info", `${store.name}: adopted, after a verified backup in ${backup}`);
    } else if (pendingWork(store).length > 0) repair(store, log);
  });
}

/** Every job's check that the log accounts for every row. */
export function audit(store: Store, log: Log): void {
  const unlogged = unloggedRows(store);
  if (unlogged === 0) return;
  const cause = `the log does not account for ${counted(unlogged, "row")}; INSERT OR REPLACE can remove rows unseen`;
  log("warning", reconcile(store, { cause, triggersLost: false, tablesLost: [] }));
}

function repair(store: Store, log: Log): void {
  // The gap is noted with the repair and closed later, so that the comparison with a backup holds no lock.
  store.transact(() => {
    const found = formatVersion(store);
    const version = found || newestVersion();
    const tablesLost = missingTables(store, version);
    recreateTables(store, tablesLost, version, false);
    const after = store.untrusted;
    const before = installedPatterns(store);
    store.untrusted = before;
    // A newer release may word its triggers differently; only a trigger that is gone leaves a gap then.
    const broken = brokenTriggers(store, version < newestVersion());
    const viewLost = viewState(store) === "replaceable" && version === newestVersion();
    store.untrusted = after;

    migrate(store, version);
    if (String(before) !== String(after)) keepPredecessorsReplaced(store, before);
    installObjects(store);
    if (!store.meta("adopted_at")) store.setMeta("adopted_at", stamp());
    if (tablesLost.includes("memtend_log")) store.db.exec("DELETE FROM memtend_meta WHERE key GLOB 'cursor *'");

    const lost = [
      ...(broken.length ? ["triggers"] : []),
      ...(tablesLost.length ? ["tables"] : []),
      ...(viewLost ? ["view"] : []),
    ];
    if (lost.length === 0) return;
    const cause = `memtend's ${lost.join(" and ")} had been dropped or altered, and memtend put that right`;
    store.setMeta(
      "gap",
      JSON.stringify({ cause, triggersLost: broken.length + tablesLost.length > 0, tablesLost } satisfies Gap),
    );
  });
  const gap = store.meta<string>("gap");
  if (gap) log("warning", reconcile(store, JSON.parse(gap) as Gap));
}

/** A successor that a new [trust] makes untrusted is held from now on, but must not bring back what it replaced. */
function keepPredecessorsReplaced(store: Store, before: readonly string[]): void {
  store.db.exec(
    expandRules(
      `INSERT INTO memtend_fact (id, accepted)
       SELECT id, 1 FROM memory WHERE id IN (SELECT superseded_by FROM memory) AND NOT {untrusted source}
       ON CONFLICT (id) DO UPDATE SET accepted = 1`,
      before,
    ),
  );
}
