import { sqlBlock } from "../base/sql-files.js";
import { pastedCommand } from "../config/pasted-command.js";
import { isPending, successorOf, withPredecessors } from "../facts/chain.js";
import { Trash } from "../facts/trash.js";
import { inShortTransactions } from "../stores/sqlite/short-transactions.js";
import { person, type Store } from "../stores/sqlite/store.js";
import { counted, figure } from "../text/figures.js";
import { type Fixable, note, orElse, problem } from "./finding.js";

const IDS_NAMED = 10;

function named(ids: unknown[]): string {
  const rest = ids.length - IDS_NAMED;
  return `${counted(ids.length, "fact")} (${ids
    .slice(0, IDS_NAMED)
    .map((id) => id ?? "NULL")
    .join(", ")}${rest > 0 ? ` and ${figure(rest)} more` : ""})`;
}

/** Facts that no rule can judge: unreadable dates, broken chains, and rows without an id or a source. */
export function examineFacts(store: Store): Fixable[] {
  const command = (words: string[], id?: unknown) =>
    pastedCommand(store.config, store.name, words, id ? [String(id)] : []);
  const found = (name: string, describe: (ids: string[]) => Fixable) => {
    const ids = store.column<string>(sqlBlock("doctor.sql", name));
    return ids.length > 0 ? [describe(ids)] : [];
  };
  const act = { actor: person(), action: "doctor" };
  const fixWith = `Run: ${command(["doctor", "--fix"])}`;

  const dates = [
    ...found("unreadable_expiry", (ids) =>
      problem(
        "dates",
        `An expiry that can't be read keeps ${named(ids)} live for ever.`,
        `Give each one, as in: ${command(["expire", "--ttl", "30d"], ids[0])}`,
      ),
    ),
    ...found("unreadable_age", (ids) =>
      note(
        "dates",
        `The created_at or confirmed_at of ${named(ids)} can't be read.`,
        "Have the agent write ISO 8601 dates or epoch numbers.",
      ),
    ),
  ];
  const chains = [
    ...found("dangling", (ids) => ({
      ...problem(
        "chains",
        `The successor of ${named(ids)} is gone. The repair links each to a later one, or moves it to the trash.`,
        fixWith,
      ),
      fix: () => mendDangling(store, ids),
    })),
    ...found("in_cycles", (ids) =>
      problem(
        "chains",
        `A cycle of superseded_by hides ${named(ids)}.`,
        "Make the true one current: UPDATE memory SET superseded_by = NULL WHERE id = '...'",
      ),
    ),
  ];
  const rows = [
    ...found("no_id", (ids) => ({
      ...problem(
        "rows",
        `No command can name the ${counted(ids.length, "fact")} with a NULL id. The repair gives each an id.`,
        fixWith,
      ),
      fix: () =>
        store.write(act, () =>
          store.db.exec("UPDATE memory SET id = 'm_' || lower(hex(randomblob(8))) WHERE id IS NULL"),
        ),
    })),
    ...found("no_source", (ids) =>
      problem(
        "rows",
        `The source of ${named(ids)} is blank, so nobody can tell whether to trust it.`,
        "Say where each came from: UPDATE memory SET source = 'user:...' WHERE id = '...'",
      ),
    ),
  ];
  return [
    ...orElse(dates, "dates", "Every date can be read."),
    ...orElse(chains, "chains", "Every chain ends in a fact."),
    ...orElse(rows, "rows", "Every fact has an id and a source."),
  ];
}

/** A dangling fact was replaced, so it is never made current: it follows the log to a later fact, or it goes. */
async function mendDangling(store: Store, ids: string[]): Promise<void> {
  const links = store.prepare<{ id: string; other: string | null }>(sqlBlock("doctor.sql", "deleted_links")).all();
  const pointedAt = new Map(links.map(({ id, other }) => [id, other]));
  const exists = (id: string) => store.value("SELECT 1 FROM memory WHERE id = ?", id) === 1;
  const trash = new Trash(store);
  const batch = `doctor ${Date.now()}`;
  const mend = (id: string) => {
    const missing = successorOf(store, id);
    if (missing === undefined || exists(missing)) return;
    const path = new Set([missing]);
    for (const step of path) if (!exists(step)) path.add(pointedAt.get(step) ?? step);
    const later = [...path].find(exists);
    const chain = withPredecessors(store, id);
    if (later === undefined || chain.includes(later) || isPending(store, later)) {
      for (const each of chain) trash.moveFact(each, "dangling", batch);
    } else store.prepare("UPDATE memory SET superseded_by = ? WHERE id = ?").run(later, id);
  };
  await inShortTransactions(store, { actor: person(), action: "doctor" }, ids.length, (first, last) =>
    ids.slice(first, last + 1).forEach(mend),
  );
}
