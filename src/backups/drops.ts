import type { Database } from "../base/database.js";
import type { Config } from "../config/schema.js";
import { getSetting, readState, setSetting, withState } from "../state/state.js";
import { figure } from "../text/figures.js";
import { backupsOf, isOwn, listBackups } from "./catalog.js";
import type { BackedUpStore, Drop } from "./manifest.js";

/** What a store's next backup is compared with. */
interface Baseline extends Pick<BackedUpStore, "rows" | "log_head" | "drops"> {
  backup: string;
}

const restoredKey = (store: string) => `restored ${store}`;

/** A restore settles the drops so far. It stands as the baseline until the store's next backup. */
export function noteRestored(config: Config, store: string, baseline: Omit<Baseline, "drops">): void {
  const sequence = listBackups(config)[0]?.manifest.sequence ?? 0;
  withState(config, (state) => setSetting(state, restoredKey(store), { ...baseline, sequence }));
}

export function baselineOf(config: Config, store: string, all = listBackups(config)): Baseline | undefined {
  const backups = backupsOf(config, store, all);
  const last =
    backups.find(({ manifest }) => !manifest.label) ??
    backups.find((backup) => backup.manifest.label === "adoption" && isOwn(config, backup));
  const restored = readState(config, (state) => getSetting<Baseline & { sequence: number }>(state, restoredKey(store)));
  if (restored && restored.sequence >= (last?.manifest.sequence ?? 0)) return restored;
  const held = last?.manifest.stores[store];
  return last && held && { ...held, backup: last.name };
}

/**
 * The drops that stand once a store has `rows` facts. A new one is the loss of a third of them, at least three, or
 * of all. What a person or a job removed through memtend was meant, and doesn't count.
 */
export function dropsOf(db: Database, rows: number, baseline: Baseline | undefined): Drop[] {
  if (!baseline) return [];
  const standing = baseline.drops ?? [];
  const sudden = (lost: number) => lost > 0 && lost >= Math.min(baseline.rows, Math.max(3, baseline.rows / 3));
  if (!sudden(baseline.rows - rows)) return standing;
  const meant = db
    .prepare<[number], number>(
      "SELECT count(*) FROM memtend_log WHERE seq > ? AND event = 'delete' AND (actor = 'memtend' OR actor GLOB 'user:*')",
    )
    .pluck()
    .get(baseline.log_head ?? 0);
  if (!sudden(baseline.rows - rows - (meant ?? 0))) return standing;
  return [...standing, { from: baseline.rows, to: rows, before: baseline.backup }];
}

export function describeDrop(store: string, { from, to, before }: Drop): string {
  return (
    `Store "${store}" fell from ${figure(from)} facts to ${figure(to)}, so the backup ${before} is kept. ` +
    `To go back: memtend restore ${before} --store ${store}; if it was meant: memtend backup --accept-drop --store ${store}`
  );
}
