import { usageError } from "../base/errors.js";
import { chooseStore, chooseStores } from "../config/load.js";
import type { Config } from "../config/schema.js";
import { readState } from "../state/state.js";
import { withStore } from "../stores/open.js";
import { person, type Store } from "../stores/sqlite/store.js";
import { maskFact } from "../text/credentials.js";
import type { Definition } from "./definition.js";
import { dropEvidence, evidenceOf } from "./evidence.js";
import { checkFindings, type Finding } from "./findings.js";
import { Reader } from "./reader.js";
import { Roots } from "./roots.js";
import { type PreparedWatch, prepareWatch, setWatches, type WatchOptions } from "./watch.js";
import { watchedFacts } from "./watched.js";

interface Target {
  store?: string | undefined;
  dryRun?: boolean | undefined;
}

export interface Watch extends Definition {
  store: string;
  id: string;
  fact: string;
  /** It follows from the fact's `file:` source; nobody set it. */
  implied: boolean;
  /** Idle, because it was set on other text or not by this installation. */
  lapsed: boolean;
  /** The line last seen that agreed with the fact. */
  seen: string | null;
  finding: Finding | null;
}

function definitionIn(store: Store, id: string): Definition {
  const row = store
    .prepare<Definition>("SELECT file, probe, json_path, pattern, expect FROM memtend_watch WHERE id = ?")
    .get(id);
  if (row) return row;
  throw usageError(
    `no watch was set on "${id}" in store "${store.name}".`,
    "See those that there are: memtend watches",
  );
}

function textOfCurrent(store: Store, id: string): unknown {
  const row = store
    .prepare<{ state: string; fact: unknown }>(
      "SELECT {state m} AS state, CAST(fact AS TEXT) AS fact FROM memory AS m WHERE id = ?",
    )
    .get(id);
  if (row?.state === "live" || row?.state === "held") return row.fact;
  throw usageError(
    `cannot watch "${id}": ${row ? `it is ${row.state}` : `store "${store.name}" has no such fact`}.`,
    "See the live facts and their ids: memtend list",
  );
}

/** Ties facts to evidence, in place of any watch that they had. `renew` sets each one's own watch again instead. */
export function watch(
  config: Config,
  ids: string[],
  options: WatchOptions & Target & { renew?: boolean | undefined },
): Promise<(Definition & { store: string; id: string; warning?: string | undefined })[]> {
  return withStore(
    config,
    chooseStore(config, options.store),
    { doing: "set a watch in", dryRun: options.dryRun },
    async (store) => {
      const reader = new Reader(config);
      const texts = new Map(ids.map((id) => [id, textOfCurrent(store, id)]));
      const prepared = new Map<string, PreparedWatch>();
      let watch: PreparedWatch | undefined;
      for (const id of texts.keys()) {
        if (options.renew) watch = await prepareWatch(config, optionsOf(definitionIn(store, id)), reader);
        else watch ??= await prepareWatch(config, options, reader);
        if (!watch) throw usageError("a watch needs evidence.", "Give either --file PATH or --probe NAME.");
        prepared.set(id, watch);
      }
      store.transact(() => {
        if ([...texts].some(([id, text]) => textOfCurrent(store, id) !== text)) {
          throw usageError("a fact was rewritten while its evidence was read.", "Read it, then run the command again.");
        }
        setWatches(store, prepared, person());
      });
      return [...prepared].map(([id, { definition, warning }]) => ({ store: store.name, id, ...definition, warning }));
    },
  );
}

function optionsOf({ json_path, ...rest }: Definition): WatchOptions {
  return Object.fromEntries(Object.entries({ ...rest, jsonPath: json_path }).filter(([, value]) => value !== null));
}

/** Removes watches. A fact that one of them held stays held, until it is approved or replaced. */
export function unwatch(
  config: Config,
  ids: string[],
  options: Target = {},
): Promise<{ store: string; id: string; held: boolean }[]> {
  return withStore(
    config,
    chooseStore(config, options.store),
    { doing: "remove a watch from", dryRun: options.dryRun },
    (store) => {
      const removed = store.transact(() =>
        [...new Set(ids)].map((id) => {
          definitionIn(store, id);
          store.prepare("DELETE FROM memtend_watch WHERE id = ?").run(id);
          return {
            store: store.name,
            id,
            held: store.value("SELECT {held m} FROM memory AS m WHERE id = ?", id) === 1,
          };
        }),
      );
      if (!store.dryRun) readState(config, (state) => state.transaction(() => dropEvidence(state, store.name, ids))());
      return removed;
    },
  );
}

/** The watches of live and held facts, those with a finding first. It reads no evidence. */
export async function watches(config: Config, options: Pick<Target, "store"> = {}): Promise<Watch[]> {
  const all: Watch[][] = [];
  for (const entry of chooseStores(config, options.store)) {
    all.push(await withStore(config, entry, { doing: "read", dryRun: true }, watchesIn));
  }
  return all.flat().sort((a, b) => Number(b.finding !== null || b.lapsed) - Number(a.finding !== null || a.lapsed));
}

function watchesIn(store: Store): Watch[] {
  const findings = new Map(checkFindings(store).map((finding) => [finding.id, finding]));
  const evidence = readState(store.config, (state) => evidenceOf(state, store.name));
  const subjectOf = (id: string) =>
    store.value<string>("SELECT CAST(subject AS TEXT) FROM memory WHERE id = ?", id) ?? "";
  return watchedFacts(store, new Roots(store.config))
    .filter(({ current }) => current)
    .map(({ id, fact, seal, lapsed, key, definition: { file, probe, json_path, pattern, expect } }) => {
      const row = evidence.get(id);
      const known = row?.watch === key;
      return {
        store: store.name,
        id,
        fact: maskFact(subjectOf(id), fact ?? ""),
        file,
        probe,
        json_path,
        pattern,
        expect,
        implied: seal === null,
        lapsed,
        seen: known ? row.before : null,
        finding: (known && findings.get(id)) || null,
      };
    });
}
