import { quoteName, quoteText } from "../../base/database.js";
import { isRefusal, MemtendError, messageOf } from "../../base/errors.js";
import { pastedCommand } from "../../config/pasted-command.js";
import { Trash } from "../../facts/trash.js";
import { withStore } from "../../stores/open.js";
import type { Store } from "../../stores/sqlite/store.js";
import { tablesByFact } from "../prune/sweep.js";
import { attachSource, restoreSql } from "./differences.js";
import { type Outcome, type Restoration, type Staged, some, type Task } from "./plan.js";
import { savePresent } from "./save.js";
import { stage } from "./stage.js";

interface Link {
  id: string;
  successor: string | null;
  absent: number;
  /** It is the fact asked for, and the store has it with another text or date. */
  edited: number;
}

/** Plans to bring back one fact with its chain. The rest of the store stays as it is. */
export function prepareChain(task: Task, id: string): Promise<Restoration> {
  return withStore(task.config, task.entry, { dryRun: true, doing: "restore" }, async (present) => {
    const staged = await stage(task, present);
    attachSource(present, staged.store);
    const chain = chainOf(present, id);
    if (chain.length === 0) throw absence(task, staged, id);
    const listed = (links: Link[]) => {
      const ids = quoteText(JSON.stringify(links.map((link) => link.id)));
      return some(staged.store, `(SELECT value AS id FROM json_each(${ids}))`, "memory");
    };
    const back = listed(chain.filter((link) => link.absent));
    const reverted = listed(chain.filter((link) => link.edited));
    return {
      plan: { found: "sound", back, reverted },
      apply: () =>
        withStore(task.config, task.entry, { doing: "restore", log: task.log }, (store) =>
          apply(task, store, staged.store, id),
        ),
    };
  });
}

/** Successors first, so that each link has its target when it is written. */
function chainOf(store: Store, id: string): Link[] {
  const links = store.db.prepare<{ id: string }, Link>(restoreSql(store, "chain")).all({ id });
  const ids = new Set(links.map((link) => link.id));
  const predecessors = new Map<string | null, Link[]>();
  for (const link of links) {
    const key = link.successor !== null && ids.has(link.successor) ? link.successor : null;
    predecessors.set(key, [...(predecessors.get(key) ?? []), link]);
  }
  const ordered = new Set(predecessors.get(null) ?? links);
  for (const link of ordered) for (const earlier of predecessors.get(link.id) ?? []) ordered.add(earlier);
  return [...ordered];
}

function absence({ config, entry, backup }: Task, { forgotten, erased }: Staged, id: string): MemtendError {
  const refuse = (cause: string, next: string) => new MemtendError(`cannot bring back ${id}: ${cause}.`, next);
  if (erased.includes(id)) return refuse("it was erased", "An erased fact never comes back.");
  const exactly = pastedCommand(config, entry.name, ["restore", backup.name, "--exact", `--fact=${id}`]);
  if (forgotten.includes(id)) return refuse("it was removed by `forget`", `To have it all the same: ${exactly}`);
  return refuse(`the fact that replaced it stays out, or the backup ${backup.name} doesn't have it`, `Try: ${exactly}`);
}

async function apply(task: Task, store: Store, staged: Store, id: string): Promise<Outcome> {
  attachSource(store, staged);
  const saved = chainOf(store, id).some((link) => link.edited) ? await savePresent(store) : undefined;
  const known = staged.columns().map((name) => name.toLowerCase());
  const columns = store.columns().filter((name) => known.includes(name.toLowerCase()));
  const names = columns.map(quoteName);
  const contents = columns.filter((name) => !/^(id|superseded_by)$/i.test(name)).map(quoteName);
  const insert = `INSERT OR ABORT INTO main.memory (${names}) SELECT ${names} FROM source.memory WHERE id = :id`;
  const update = `UPDATE OR ABORT main.memory SET (${contents}) = (SELECT ${contents} FROM source.memory WHERE id = :id) WHERE id = :id`;
  try {
    store.write(task.act, () => {
      for (const link of chainOf(store, id).filter(({ absent, edited }) => absent || edited)) {
        store.prepare(link.absent ? insert : update).run({ id: link.id });
        for (const table of tablesByFact(store)) {
          store.prepare(`REPLACE INTO main.${table} SELECT * FROM source.${table} WHERE id = ?`).run(link.id);
        }
      }
      new Trash(store).discard(store.column<number>(restoreSql(store, "back_in_store")));
    });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    throw new MemtendError(
      `cannot bring back ${id}: ${messageOf(error)}.`,
      "Nothing was changed. Clear what is in its way, or look at the backup: memtend restore --to DIR",
    );
  }
  return { saved };
}
