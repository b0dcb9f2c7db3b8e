import { DAY, HOUR, parseStamp } from "../base/time.js";
import type { Config } from "../config/schema.js";
import { isOwn, listBackups } from "./catalog.js";
import { baselineOf } from "./drops.js";
import { discard, filesUnder, withBackups } from "./folder.js";
import { type Backup, filesOf, MANIFEST } from "./manifest.js";
import { damageTest } from "./verify.js";

/** A backup labelled "change" comes before a change to a store of another kind, which may be every night. */
const daysFor = (label: string) => (label === "change" ? 7 : 90);
/** Less than a day, so that last night's backup is not recent tonight. */
const RECENT = 20 * HOUR;
/** A longer silence may be a clock that has jumped, so the time is believed only once it has lasted a day. */
const LEAP = 8 * DAY;

const timeOf = (backup: Backup) => parseStamp(backup.manifest.created_at);

/** Periods are UTC; a week starts on Monday. */
const periods = {
  daily: (time: number) => Math.floor(time / DAY),
  weekly: (time: number) => Math.floor((time / DAY + 3) / 7),
  monthly: (time: number) => new Date(time).getUTCFullYear() * 12 + new Date(time).getUTCMonth(),
};

/** Why each backup stays, by name. One without a reason goes. */
export function reasonsToKeep(config: Config, backups: Backup[], clock = Date.now()): Map<string, string[]> {
  const reasons = new Map(backups.map(({ name }) => [name, [] as string[]]));
  const keep = (name: string | undefined, reason: string) => {
    const list = reasons.get(name ?? "");
    if (list && !list.includes(reason)) list.push(reason);
  };
  const own = backups.filter((backup) => isOwn(config, backup));
  const now = believedTime(own, clock);
  const isDamaged = damageTest(config);

  for (const backup of backups) {
    if (!isOwn(config, backup)) keep(backup.name, "another installation's");
    else if (timeOf(backup) > now) keep(backup.name, timeOf(backup) > clock ? "dated in the future" : "recent");
    else if (backup.manifest.label && now - timeOf(backup) <= daysFor(backup.manifest.label) * DAY) {
      keep(backup.name, `labelled, for ${daysFor(backup.manifest.label)} days`);
    }
  }
  // Each store has its own series, so that backups which lack it never push out those that have it.
  for (const store of new Set(own.flatMap(({ manifest }) => Object.keys(manifest.stores)))) {
    const holding = own.filter(({ manifest }) => Object.hasOwn(manifest.stores, store));
    const ordinary = holding.filter(({ manifest }) => !manifest.label);
    const newest = ordinary.find((backup) => !isDamaged(backup)) ?? holding.find((backup) => !isDamaged(backup));
    keep(newest?.name, newest === own.find(({ manifest }) => !manifest.label) ? "newest" : `newest of ${store}`);

    const series = ordinary.filter((backup) => timeOf(backup) <= now).sort((a, b) => timeOf(b) - timeOf(a));
    for (const backup of series.slice(0, config.backup.keep_recent)) {
      if (clock - timeOf(backup) < RECENT) keep(backup.name, "recent");
    }
    for (const [rule, periodOf] of Object.entries(periods)) {
      const filled = new Set<number>();
      for (const backup of series) {
        const period = periodOf(timeOf(backup));
        if (filled.has(period) || filled.size >= config.backup[`keep_${rule as keyof typeof periods}`]) continue;
        keep(backup.name, rule);
        // A damaged backup may still be worth salvaging, but takes no good one's place.
        if (!isDamaged(backup)) filled.add(period);
      }
    }

    const baseline = baselineOf(config, store, backups);
    for (const { before } of baseline?.drops ?? []) keep(before, `last before a drop in ${store}`);
    if (baseline?.drops?.length) {
      const sound = ordinary.find((backup) => !backup.manifest.stores[store]?.drops && !isDamaged(backup));
      keep(sound?.name, `last before a drop in ${store}`);
    }
  }
  for (const backup of own) {
    if (reasons.get(backup.name)?.length === 0 && hasOtherFiles(backup)) keep(backup.name, "holds files of yours");
  }
  return reasons;
}

function believedTime(backups: Backup[], clock: number): number {
  const earlier = backups.map(timeOf).filter((time) => time < clock - RECENT);
  const witness = Math.max(...earlier);
  return earlier.length > 0 && clock - witness > LEAP ? witness : clock;
}

function hasOtherFiles({ folder, manifest }: Backup): boolean {
  const ours = new Set([MANIFEST, ...filesOf(manifest).map((file) => file.name)]);
  // SQLite leaves these beside a file that someone has looked into.
  return filesUnder(folder).some((name) => !ours.has(name.replace(/-(wal|shm|journal)$/, "")));
}

/** The backups that no rule keeps. */
export function surplus(config: Config, backups: Backup[]): Backup[] {
  const reasons = reasonsToKeep(config, backups);
  return backups.filter(({ name }) => reasons.get(name)?.length === 0);
}

/** Removes the backups that no rule keeps, and returns their names. */
export function applyRetention(config: Config): Promise<string[]> {
  return withBackups(config, async (scratch) => {
    const leaving = surplus(config, listBackups(config));
    for (const { folder } of leaving) discard(folder, scratch);
    return leaving.map(({ name }) => name);
  });
}
