import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, MemtendError, messageOf } from "../../base/errors.js";
import type { Config } from "../../config/schema.js";
import { hold } from "../../facts/holds.js";
import { purgeIndex } from "../../search/open.js";
import { eraseInStore } from "../../stores/mirror/erase.js";
import { mirrorOf } from "../../stores/mirror/mirror.js";
import { withStore } from "../../stores/open.js";
import type { Act, Store } from "../../stores/sqlite/store.js";
import { emptyWal, rebuild } from "./compact.js";
import { attempt, type Place, place } from "./place.js";
import { removeRows } from "./remove.js";
import { FactTable } from "./table.js";
import type { Work } from "./work.js";

const withSidecars = (file: string) => ["", "-wal", "-shm", "-journal"].map((suffix) => file + suffix);

/** Such as a damaged file that a restore has put aside. They can be searched, but not cleared. */
function copiesBeside(file: string): string[] {
  return readdirSync(dirname(file))
    .map((name) => join(dirname(file), name))
    .filter((path) => path.startsWith(`${file}.`));
}

/** Erases in a store, in its mirror if it has one, and in its search index. */
export async function eraseLive(config: Config, work: Work, act: Act, beyondReach: string[]): Promise<Place[]> {
  const { name, kind } = work.entry;
  const parts = kind === "sqlite" ? "table, trash, free pages and WAL" : "its files and its mirror";
  const own = place(`store "${name}" (${parts})`, [name], []);
  const index = place(`search index of "${name}"`, [name], withSidecars(join(config.state_dir, "index", `${name}.db`)));
  const beside = place(`copies beside store "${name}"`, [name], []);

  await attempt(own, () =>
    withStore(config, work.entry, { doing: "erase in" }, async (store) => {
      // SQLite keeps its WAL beside the file that a link leads to.
      const file = store.value<string>("SELECT file FROM pragma_database_list WHERE name = 'main'") as string;
      own.paths.push(...withSidecars(file));
      own.databases.push(file);
      beside.paths.push(...copiesBeside(file));
      await attempt(own, async () => {
        try {
          await removeLive(store, work, act, own, beyondReach);
        } catch (error) {
          holdMeanwhile(store, work, act);
          if (!codeOf(error).startsWith("SQLITE_CONSTRAINT")) throw error;
          throw new MemtendError(
            `your own foreign key or trigger keeps the fact (${messageOf(error)}), so it is held instead.`,
            "Remove what refers to it.",
          );
        }
        rebuild(store);
        if (!(await emptyWal(store))) {
          own.unfinished ??= "a reader has a transaction open, which keeps the old pages in the file and its WAL.";
        }
      });
      await attempt(index, () => {
        index.changed = own.changed;
        if (!purgeIndex(store)) index.unfinished = "a reader keeps the old pages in its WAL.";
      });
    }),
  );
  return beside.paths.length > 0 ? [own, beside, index] : [own, index];
}

async function removeLive(store: Store, work: Work, act: Act, own: Place, beyondReach: string[]): Promise<void> {
  const remove = () => store.write(act, () => removeRows(store, work, true)) > 0;
  if (store.entry.kind === "sqlite") {
    own.changed = remove();
    return;
  }
  for (const erasure of work.erasures()) {
    const erased = await eraseInStore(store, erasure);
    own.paths.push(...erased.files);
    if (erased.changed) own.changed = true;
    beyondReach.push(...erased.beyondReach);
    const again = work.sought.phrase
      ? " The text is not kept, so to clear the store's history run this erase again."
      : "";
    if (erased.waiting) own.unfinished = `${erased.waiting}.${again}`;
  }
  // Never queued as an ordinary delete, which would write the text into the store's history again.
  if (mirrorOf(store).following(remove)) own.changed = true;
}

function holdMeanwhile(store: Store, work: Work, act: Act): void {
  const [memory] = FactTable.of(store, work.sought.phrase);
  store.write(act, () => {
    for (const { id } of work.doomedIn(memory, true)) if (id !== null) hold(store, id, "erased");
  });
}
