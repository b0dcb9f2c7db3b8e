import type { Config } from "../config/schema.js";
import { type Forgotten, forgottenRows } from "../state/forgotten.js";
import { getSetting, readState, setSetting, withState } from "../state/state.js";
import { importTombstones, loadTombstones, TOMBSTONES, type Tombstones } from "../state/tombstones.js";
import { addWatchKeys } from "../state/watch-keys.js";
import { carriedTexts, FORGOTTEN, WATCH_KEYS } from "./carried.js";
import { isOwn, listBackups } from "./catalog.js";
import type { Backup } from "./manifest.js";

// What backups know and the state doesn't, as on a new machine.

const STATE_ID = "state id";
const INHERITED = "inherited backups";

/** Tells this state from the one before it, which may have had the same path. */
export function stateId(config: Config): string {
  return withState(config, (state) => {
    state.prepare("INSERT OR IGNORE INTO setting VALUES (?, json_quote(lower(hex(randomblob(8)))))").run(STATE_ID);
    return getSetting<string>(state, STATE_ID) ?? "";
  });
}

/** The last backup of each other state. An older one may list as forgotten a fact that was brought back since. */
function unknownLatest(config: Config, backups: Backup[]): Backup[] {
  const [own, inherited] = readState(config, (state) => [
    getSetting<string>(state, STATE_ID),
    getSetting<string[]>(state, INHERITED) ?? [],
  ]);
  const oldestFirst = backups.toSorted((a, b) => a.manifest.sequence - b.manifest.sequence);
  const latest = new Map(oldestFirst.map((backup) => [backup.manifest.state_id, backup]));
  return [...latest.values()].filter(({ name, manifest }) => manifest.state_id !== own && !inherited.includes(name));
}

function carriedForgotten(backups: Backup[]): Forgotten[] {
  return carriedTexts(backups, FORGOTTEN).flatMap((text) => JSON.parse(text) as Forgotten[]);
}

export function forgottenFacts(config: Config, backups: Backup[]): Forgotten[] {
  return [...readState(config, forgottenRows), ...carriedForgotten(unknownLatest(config, backups))];
}

export function tombstonesAtHand(config: Config, backups: Backup[]): Tombstones {
  return loadTombstones(config, carriedTexts(backups, TOMBSTONES));
}

/** Takes into the state the tombstones, forgotten ids and watch keys that these backups carry. */
export function inherit(config: Config, backups: Backup[]): void {
  for (const text of carriedTexts(backups, TOMBSTONES)) importTombstones(config, text);
  const keys = carriedTexts(backups, WATCH_KEYS).flatMap((text) => JSON.parse(text) as string[]);
  const latest = unknownLatest(config, backups);
  const forgotten = carriedForgotten(latest);
  withState(config, (state) =>
    state
      .transaction(() => {
        if (keys.length > 0) addWatchKeys(state, keys);
        const add = state.prepare(
          "INSERT INTO forgotten VALUES (:store, :id, :at) ON CONFLICT DO UPDATE SET at = max(at, excluded.at)",
        );
        for (const row of forgotten) add.run(row);
        const names = [...(getSetting<string[]>(state, INHERITED) ?? []), ...latest.map(({ name }) => name)];
        if (latest.length > 0) setSetting(state, INHERITED, names);
      })
      .immediate(),
  );
}

/** After the state was lost, or on a new machine, the next backups go on carrying what the old ones did. */
export function inheritOnce(config: Config): void {
  const own = listBackups(config).filter((backup) => isOwn(config, backup));
  if (unknownLatest(config, own).length > 0) inherit(config, own);
}
