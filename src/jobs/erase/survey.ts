import { backupsOf } from "../../backups/catalog.js";
import { usageError } from "../../base/errors.js";
import { filterSql, isFiltered, type Selection } from "../../facts/filter.js";
import { selectIds } from "../../facts/select.js";
import type { Shared } from "../../state/tombstones.js";
import type { Store } from "../../stores/sqlite/store.js";
import { maskCredentials } from "../../text/credentials.js";
import { figure } from "../../text/figures.js";
import { wholeChains } from "./chains.js";
import { inCopy } from "./copies.js";
import type { Phrase } from "./phrase.js";
import { FactTable, type Found } from "./table.js";

const MOST_FACTS = 100_000;

export interface Wanted extends Selection {
  phrase?: Phrase | undefined;
  userId?: string | undefined;
}

/** One wording of one fact, and the nearest place that has it. */
export type Doomed = Found & Shared & { place: "store" | "trash" | "backup" };

const textOf = (row: Found) => String(row.fact ?? "");

/**
 * Finds what must go from one store, its trash and its backups. What goes from the store itself is decided by the
 * store alone: an id that meant something else in an old backup never costs a present fact.
 */
export function survey(store: Store, wanted: Wanted): { rows: Doomed[]; backups: string[] } {
  const rows = new Map<string, Doomed>();
  const ids = new Set<string>();
  const [memory, ...trash] = FactTable.of(store, wanted.phrase);
  let present = (_: string): { fact: unknown } | undefined => undefined;
  const stays = (id: string) => present(id) !== undefined;

  const look = (table: FactTable, place: Doomed["place"], twins: Found[] = []) => {
    const chosen = chosenRows(table, wanted).filter((row) => row.matched || row.id === null || !stays(row.id));
    const named = isFiltered(wanted) ? [] : (wanted.ids ?? []);
    const seeds = [...ids, ...named, ...chosen.flatMap((row) => row.id ?? [])].filter((id) => !stays(id));
    const same = table.withTexts(twins.map(textOf)).filter((row) => row.id === null || !stays(row.id));
    const subjects = new Set(twins.map((twin) => `${twin.subject}\0${twin.fact}`));
    const found = [
      ...chosen,
      ...table.withIds(wholeChains(table.links(), seeds, stays)),
      ...same.filter((row) => subjects.has(`${row.subject}\0${row.fact}`)),
    ];
    for (const row of found) {
      const kept = row.id === null ? undefined : present(row.id);
      if (row.id !== null && !kept) ids.add(row.id);
      const wordingStays = !!kept && maskCredentials(String(kept.fact)) === maskCredentials(textOf(row));
      const identity = [row.id, row.created_at, row.fact].join("\0");
      if (!rows.has(identity)) rows.set(identity, { ...row, place, idStays: !!kept, wordingStays, textStays: false });
    }
    return found.length > 0;
  };
  const markTextsThatStay = (found: Doomed[]) => {
    const staying = new Set(
      memory
        .withTexts(found.map(textOf))
        .filter((row) => !leaving.has(row.key))
        .map(textOf),
    );
    for (const row of found) row.textStays = staying.has(textOf(row));
  };

  look(memory, "store");
  const leaving = new Set([...rows.values()].map((row) => row.key));
  const gone = new Set(ids);
  const select = store.prepare<{ fact: unknown }>(
    "SELECT fact FROM memory WHERE id IN (:id, CAST(:id AS INTEGER)) AND CAST(id AS TEXT) = :id",
  );
  present = (id) => (gone.has(id) ? undefined : select.get({ id }));
  const nearest = [...rows.values()];
  markTextsThatStay(nearest);
  // The same fact under an id that has since been pruned or deleted goes too.
  const twins = nearest.filter((row) => !row.textStays && !row.matched);

  for (const table of trash) look(table, "trash", twins);
  const backups = backupsOf(store.config, store.name).filter((backup) =>
    inCopy(store.config, store.entry, backup, (copy) =>
      FactTable.of(copy, wanted.phrase)
        .map((table) => look(table, "backup", twins))
        .includes(true),
    ),
  );
  markTextsThatStay([...rows.values()].slice(nearest.length));
  return { rows: [...rows.values()], backups: backups.map(({ name }) => name) };
}

/** The rows that the phrase, the user id or a filter picks in one table. */
function chosenRows(table: FactTable, wanted: Wanted): Found[] {
  const { store } = table;
  const { phrase, userId, state, ids } = wanted;
  if (phrase) return atMost(table.matching());
  if (userId !== undefined) {
    if (table.name === "memtend_trash") {
      const ofUser = "m.seq IN (SELECT trash FROM memtend_trash_value WHERE name = 'user_id' AND value = :userId)";
      return atMost(table.where(ofUser, { userId }));
    }
    return store.columns().includes("user_id") ? atMost(table.where("m.user_id = :userId", { userId })) : [];
  }
  if (!isFiltered(wanted)) return [];
  if (state === undefined || state === "all") {
    const { where, values } = filterSql(store, wanted, []);
    return atMost(table.where(where, values)).filter((row) => !ids || ids.includes(row.id ?? ""));
  }
  // A state is a fact's state now, of which a backup knows nothing.
  const here = !store.db.readonly && (state === "trashed") === (table.name === "memtend_trash");
  return here ? atMost(table.withIds(selectIds(store, wanted))) : [];
}

function atMost(found: Iterable<Found>): Found[] {
  const rows: Found[] = [];
  for (const row of found) {
    if (rows.push(row) <= MOST_FACTS) continue;
    throw usageError(`that would erase over ${figure(MOST_FACTS)} facts; nothing was changed.`, "Erase them in parts.");
  }
  return rows;
}
