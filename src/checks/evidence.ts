import type { Config } from "../config/schema.js";
import { readState, type State } from "../state/state.js";

export type FindingKind = "mismatch" | "changed" | "unreadable" | "lapsed";

/** A row of the state's table; sql/state/004-evidence.sql explains the columns. */
export interface Evidence {
  id: string;
  watch: string;
  place: string;
  expect: string | null;
  before_hash: string | null;
  before: string | null;
  now_hash: string | null;
  now: string | null;
  excused: number;
  failures: number;
  error: string | null;
  finding: FindingKind | null;
  since: string | null;
  reported: number;
}

/** The part of a row that says that nothing is amiss. */
export const WELL = {
  now_hash: null,
  now: null,
  excused: 0,
  failures: 0,
  error: null,
  finding: null,
  since: null,
  reported: 0,
};

export function blankEvidence(id: string, watch: string, place: string, expect: string | null): Evidence {
  return { id, watch, place, expect, before_hash: null, before: null, ...WELL };
}

export function evidenceOf(state: State, store: string): Map<string, Evidence> {
  const rows = state.prepare<[string], Evidence>("SELECT * FROM evidence WHERE store = ?").all(store);
  return new Map(rows.map((row) => [row.id, row]));
}

export function saveEvidence(state: State, store: string, rows: Evidence[]): void {
  const save = state.prepare("REPLACE INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  for (const row of rows) {
    save.run(
      store,
      row.id,
      row.watch,
      row.place,
      row.expect,
      row.before_hash,
      row.before,
      row.now_hash,
      row.now,
      row.excused,
      row.failures,
      row.error,
      row.finding,
      row.since,
      row.reported,
    );
  }
}

/** Also drops the kept texts that no row needs any longer. */
export function dropEvidence(state: State, store: string, ids: string[]): void {
  const drop = state.prepare("DELETE FROM evidence WHERE store = ? AND id = ?");
  for (const id of ids) drop.run(store, id);
  state.exec(
    `DELETE FROM evidence_text WHERE hash NOT IN (
       SELECT before_hash FROM evidence WHERE before_hash NOT NULL UNION SELECT now_hash FROM evidence WHERE now_hash NOT NULL)`,
  );
}

const KEPT_LENGTH = 64_000;

/** The earlier versions of evidence of which nothing is expected. New ones are kept in memory until `save`. */
export class KeptTexts {
  readonly #config: Config;
  readonly #texts = new Map<string, string | undefined>();
  readonly #added = new Map<string, string>();

  constructor(config: Config) {
    this.#config = config;
  }

  get(hash: string | null): string | undefined {
    if (hash === null) return undefined;
    if (!this.#texts.has(hash)) {
      const find = (state: State) =>
        state.prepare<[string], string>("SELECT text FROM evidence_text WHERE hash = ?").pluck().get(hash);
      this.#texts.set(hash, readState(this.#config, find));
    }
    return this.#texts.get(hash);
  }

  /** Returns the part that is kept. */
  add(hash: string, masked: string): string {
    // Copied, since a slice would keep the whole file in memory.
    const kept = this.#added.get(hash) ?? Buffer.from(masked.slice(0, KEPT_LENGTH)).toString();
    this.#added.set(hash, kept);
    return kept;
  }

  save(state: State): void {
    const insert = state.prepare("INSERT INTO evidence_text VALUES (?, ?) ON CONFLICT DO NOTHING");
    for (const [hash, text] of this.#added) insert.run(hash, text);
  }
}

export interface Purge {
  store: string;
  ids: string[];
  /** Also removes any other evidence with such text. Hashes stay, so those facts' watches carry on. */
  matches?: ((text: string) => boolean) | undefined;
}

/** For erase: leaves nothing in the state of what checks saw for these facts. */
export function purgeEvidence(config: Config, { store, ids, matches }: Purge): boolean {
  const changed = readState(config, (state) => {
    const changes = () => state.prepare("SELECT total_changes()").pluck().get();
    const before = changes();
    state
      .transaction(() => {
        dropEvidence(state, store, ids);
        if (!matches) return;
        state.function("doomed", (text) => Number(typeof text === "string" && matches(text)));
        state.exec("DELETE FROM evidence_text WHERE doomed(text)");
        for (const column of ["place", "expect", "before", "now", "error"]) {
          state.exec(`UPDATE evidence SET "${column}" = '[erased]' WHERE doomed("${column}")`);
        }
      })
      .immediate();
    return changes() !== before;
  });
  return changed === true;
}
