import { sqlBlock } from "../base/sql-files.js";
import { readState } from "../state/state.js";
import { watchKeys } from "../state/watch-keys.js";
import type { Store } from "../stores/sqlite/store.js";
import { type Definition, sealOf, wholeFile } from "./definition.js";
import type { Roots } from "./roots.js";
import { impliedWatchKey } from "./watch.js";

export interface WatchedFact {
  id: string;
  fact: string | null;
  definition: Definition;
  /** Null for a watch that a `file:` source implies. */
  seal: string | null;
  /** The seal doesn't fit: the text has changed, or this installation never set the watch. It must not be read. */
  lapsed: boolean;
  /** Ties the fact's evidence to this watch. */
  key: string;
  /** Live or held, as opposed to expired, replaced or in the trash. */
  current: boolean;
  /** Held by a check. */
  held: boolean;
}

type SetRow = Definition & { id: string; fact: string | null; seal: string; current: number; held: number };
type SourceRow = { id: string; fact: string | null; source: string; current: number };

/** Every watch of a store: those that were set, then those that sources imply. */
export function watchedFacts(store: Store, roots: Roots): WatchedFact[] {
  const set = store.prepare<SetRow>(sqlBlock("watches.sql", "set")).all();
  const keys = set.length > 0 ? readState(store.config, watchKeys) : [];
  const watched = set.map((row): WatchedFact => {
    const { id, fact, seal } = row;
    const lapsed = row.current === 1 && !keys.some((key) => sealOf(key, id, fact, row) === seal);
    return {
      id,
      fact,
      definition: row,
      seal,
      lapsed,
      key: lapsed ? `lapsed ${seal}` : seal,
      current: row.current === 1,
      held: row.held === 1,
    };
  });
  // A note's source is the file that holds it.
  if (!store.config.check.roots || store.entry.kind === "notes") return watched;

  const files = new Map<string, string | undefined>();
  for (const { id, fact, source, current } of store.prepare<SourceRow>(sqlBlock("watches.sql", "implied")).iterate()) {
    if (!files.has(source)) files.set(source, roots.fileOfSource(source));
    const file = files.get(source);
    if (file === undefined) continue;
    watched.push({
      id,
      fact,
      definition: wholeFile(file),
      seal: null,
      lapsed: false,
      key: impliedWatchKey(source, fact),
      current: current === 1,
      held: false,
    });
  }
  return watched;
}
