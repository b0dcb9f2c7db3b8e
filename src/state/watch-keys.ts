import { getSetting, type State, setSetting } from "./state.js";

const SETTING = "watch keys";

/** The keys that seal watches. The first seals new ones; the others came with restored backups. */
export function watchKeys(state: State): string[] {
  return getSetting<string[]>(state, SETTING) ?? [];
}

export function addWatchKeys(state: State, keys: string[]): void {
  state.transaction(() => setSetting(state, SETTING, [...new Set([...watchKeys(state), ...keys])])).immediate();
}
