import { join } from "node:path";
import { purgeEvidence } from "../../checks/evidence.js";
import type { Config } from "../../config/schema.js";
import { clearForgotten } from "../../state/forgotten.js";
import { withLock } from "../../state/lock.js";
import { type State, withState } from "../../state/state.js";
import type { Act } from "../../stores/sqlite/store.js";
import { eraseInBackups } from "./backups.js";
import { eraseInDigests, forgetCarried, mailDates } from "./digests.js";
import { eraseLive } from "./live.js";
import { pendingTasks, removeTask } from "./pending.js";
import { attempt, type Place, place } from "./place.js";
import { type Sought, Work } from "./work.js";

export interface Done {
  places: Place[];
  /** When mails carried the facts. */
  mails: string[];
  beyondReach: string[];
}

/** Runs `work` while nothing can make a new copy of a fact: no backup, restore, check or digest. */
export function whileNothingCopies<T>(config: Config, work: () => Promise<T>): Promise<T> {
  return withLock(config, "backup", () => withLock(config, "check", () => withLock(config, "digest", work)));
}

/** Does all that is pending. Each step can be repeated, so a run that is killed anywhere is finished by the next. */
export async function carryOut(config: Config, sought: Sought, act: Act): Promise<Done> {
  const tasks = new Map(Object.entries(pendingTasks(config)));
  const works = config.stores.flatMap((entry) => {
    const task = tasks.get(entry.name);
    return task ? [new Work(config, entry, task, sought)] : [];
  });
  const names = works.map(({ entry }) => entry.name);
  const done: Done = { places: [], mails: mailDates(config, works), beyondReach: [] };
  if (works.length === 0) return done;

  // The stores come first: opening one may take a backup.
  for (const work of works) done.places.push(...(await eraseLive(config, work, act, done.beyondReach)));

  const state = place("check evidence and run records", names, [join(config.state_dir, "state.db")]);
  await attempt(state, () => {
    for (const work of works) {
      const purge = { store: work.entry.name, ids: goneIds(work), matches: work.matches };
      if (purgeEvidence(config, purge)) state.changed = true;
    }
    withState(config, (open) => {
      if (eraseInRecords(open, sought)) state.changed = true;
      // `secure_delete` misses the copies that a page keeps of cells which were moved within it.
      open.exec("VACUUM");
    });
  });
  const digests = place("saved digests", names, [join(config.state_dir, "digests")]);
  await attempt(digests, () => {
    digests.changed = eraseInDigests(config, works);
  });
  done.places.push(state, digests);

  const folder = place(`the backup folder ${config.backup.dir}`, names, []);
  await attempt(folder, async () => {
    done.places.push(...(await eraseInBackups(config, works)));
  });
  if (folder.unfinished) done.places.push(folder);

  const unfinished = new Set(done.places.flatMap((each) => (each.unfinished ? each.stores : [])));
  const finished = works.filter(({ entry }) => !unfinished.has(entry.name));
  withState(config, (open) =>
    open.transaction(() => {
      forgetCarried(open, finished);
      for (const work of finished) {
        clearForgotten(open, work.entry.name, goneIds(work));
        removeTask(open, work.entry.name);
      }
    })(),
  );
  return done;
}

const goneIds = (work: Work) => work.task.ids.flatMap((id) => id ?? []);

/** They hold no fact text, but may name an id. */
function eraseInRecords(state: State, { phrase }: Sought): boolean {
  if (!phrase) return false;
  state.function("hidden", (text) => (phrase.isIn(text) ? phrase.hiddenIn(String(text)) : text));
  const changes = [
    "UPDATE run SET summary = hidden(summary) WHERE summary IS NOT hidden(summary)",
    "UPDATE OR REPLACE notice SET text = hidden(text) WHERE text IS NOT hidden(text)",
  ].map((sql) => state.prepare(sql).run().changes);
  return changes.some(Boolean);
}
