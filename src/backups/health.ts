import { parseStamp } from "../base/time.js";
import type { Config } from "../config/schema.js";
import { getSetting, readState, setSetting, withState } from "../state/state.js";
import { span } from "../text/figures.js";
import { backupsOf, readCatalog } from "./catalog.js";
import { baselineOf, describeDrop } from "./drops.js";
import type { Drop } from "./manifest.js";
import { damageTest } from "./verify.js";

/** How the last rehearsal, or the last run of `after`, went. */
export interface Outcome {
  at: string;
  backup: string;
  ok: boolean;
}

export interface BackupHealth {
  /** The newest verified backup; `age` is in milliseconds. */
  newest?: { name: string; created_at: string; age: number } | undefined;
  count: number;
  /** The stores that the last backup failed to copy, or that no backup holds. */
  missing: string[];
  drops: (Drop & { store: string })[];
  damaged: string[];
  rehearsal?: Outcome | undefined;
  offsite: { configured: boolean } & Partial<Outcome>;
}

export function lastOutcome(config: Config, step: "rehearsal" | "offsite"): Outcome | undefined {
  return readState(config, (state) => getSetting<Outcome>(state, `backup ${step}`));
}

export function noteOutcome(config: Config, step: "rehearsal" | "offsite", outcome: Outcome): void {
  withState(config, (state) => setSetting(state, `backup ${step}`, outcome));
}

export function backupHealth(config: Config): BackupHealth {
  const { backups, unreadable } = readCatalog(config.backup.dir);
  const isDamaged = damageTest(config);
  const good = backups.filter((backup) => !isDamaged(backup));
  const stores = config.stores.map(({ name }) => ({ name, last: backupsOf(config, name, good)[0] }));
  const newest = good.find((backup) => stores.some(({ last }) => last === backup));
  const failedSince = (name: string, sequence: number) =>
    backups.some(({ manifest }) => manifest.sequence > sequence && Object.hasOwn(manifest.missing, name));
  return {
    newest: newest && {
      name: newest.name,
      created_at: newest.manifest.created_at,
      age: Math.max(0, Date.now() - parseStamp(newest.manifest.created_at)),
    },
    count: good.length,
    missing: stores.filter(({ name, last }) => !last || failedSince(name, last.manifest.sequence)).map((s) => s.name),
    drops: stores.flatMap(({ name }) =>
      (baselineOf(config, name, backups)?.drops ?? []).map((drop) => ({ store: name, ...drop })),
    ),
    damaged: [...backups.filter(isDamaged), ...unreadable].map(({ name }) => name),
    rehearsal: lastOutcome(config, "rehearsal"),
    offsite: config.backup.after ? { configured: true, ...lastOutcome(config, "offsite") } : { configured: false },
  };
}

const ago = (at: string) => `${span(Math.max(0, Date.now() - parseStamp(at)))} ago`;

/** Sentences for a report; `ok` is false if any of them needs a person. */
export function describeBackupHealth(health: BackupHealth): { ok: boolean; lines: string[] } {
  const { newest, missing, drops, damaged, rehearsal } = health;
  if (!newest) return { ok: false, lines: ["There is no verified backup. Run: memtend backup"] };
  const faults = [
    ...missing.map((store) => `Store "${store}" is not in the last backup. Run: memtend backup`),
    ...drops.map((drop) => describeDrop(drop.store, drop)),
    ...damaged.map((name) => `The backup ${name} is damaged. See: memtend verify ${name}`),
    ...(rehearsal?.ok === false
      ? [`A rehearsed restore failed ${ago(rehearsal.at)}. Run: memtend backup --rehearse`]
      : []),
  ];
  return {
    ok: faults.length === 0,
    lines: [
      `The last verified backup is ${span(newest.age)} old.`,
      ...(rehearsal?.ok ? [`A restore was rehearsed ${ago(rehearsal.at)}, and worked.`] : []),
      ...faults,
    ],
  };
}

export function describeOffsite({ offsite }: BackupHealth): string {
  if (!offsite.configured) return "There is no off-site copy of the backups. Set `after` under [backup] to make one.";
  if (!offsite.at) return "There is no off-site copy yet: `after` runs with the next backup.";
  return offsite.ok
    ? `The last off-site copy was made ${ago(offsite.at)}.`
    : `There is no off-site copy of the last backup: \`after\` failed ${ago(offsite.at)}. Run: memtend backup`;
}
