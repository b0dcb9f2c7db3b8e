import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Config, StoreConfig } from "../../config/schema.js";
import type { Adapter, Kind } from "../adapter.js";
import { createFile } from "../files/create.js";
import { locate } from "../files/location.js";
import { storePath } from "../sqlite/connect.js";
import { repositoryOf } from "./blame.js";
import { isNotesFile, replaceFile } from "./files.js";
import { discoverNotes, recogniseNotes, unloadedLines } from "./find.js";
import { type Layout, layoutOf } from "./layout.js";
import { readNotes } from "./read.js";

export const kind: Kind = {
  open: openNotes,
  discover: async (places) => discoverNotes(places),
  recognise: async (path) => recogniseNotes(path),
};

function openNotes(entry: StoreConfig, config: Config): Adapter {
  const live = () => {
    const { path, stats } = locate(config, entry);
    return layoutOf(path, stats.isFile());
  };
  const inGit = () => repositoryOf(storePath(config, entry));
  let knows = (_id: string) => false;
  return {
    carries: ["fact", "confirmed_at", "expires_at"],
    hides: [],
    read(pull) {
      knows = (id) => pull.knows(id);
      return readNotes(live(), pull);
    },
    push: async (changes) => (await import("./push.js")).pushNotes(live(), changes, knows),
    async erase(erasure) {
      const { busy, changed } = (await import("./erase.js")).eraseNotes(live(), erasure, false);
      const repository = inGit();
      return {
        changed,
        ...(busy.length > 0 && { waiting: `${busy.join(", ")} is being edited` }),
        beyondReach: repository ? [`the history of the git repository ${repository}, and its clones`] : [],
      };
    },
    files() {
      if (!existsSync(storePath(config, entry))) return [];
      const layout = live();
      return layout.list().map(layout.pathOf);
    },
    async snapshot(folder) {
      const layout = live();
      const files = layout.list();
      for (const file of files) {
        mkdirSync(dirname(join(folder, file)), { recursive: true, mode: 0o700 });
        writeFileSync(join(folder, file), readFileSync(layout.pathOf(file)), { mode: 0o600 });
      }
      return { files, rows: files.length };
    },
    // Any text is Markdown, so beyond the backup's checksums there is only their number to check.
    verify: async (folder) => saved(folder).list().length,
    restore: async (folder) => restoreNotes(saved(folder), storePath(config, entry)),
    eraseInSnapshot: async (folder, erasure) =>
      (await import("./erase.js")).eraseNotes(saved(folder), erasure, true).changed,
    async audit() {
      const repository = inGit();
      const history = {
        topic: "deleted-text",
        text: `A line that was ever committed stays readable in the history of ${repository}.`,
      };
      return [...unloadedLines(live()), ...(repository ? [history] : [])];
    },
  };
}

/** A store that is one file may have any name, so every file of a snapshot counts. */
function saved(folder: string): Layout {
  const list = () =>
    (existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [])
      .filter((file) => statSync(join(folder, file)).isFile())
      .sort();
  return { ...layoutOf(folder, false), list };
}

function restoreNotes(snapshot: Layout, path: string): void {
  const files = snapshot.list();
  const present = statSync(path, { throwIfNoEntry: false });
  const single = present?.isFile() ?? (files.length === 1 && (isNotesFile(path) || files[0] === basename(path)));
  if (single && files.length !== 1) throw new Error(`the backup has a folder of notes, and ${path} is one file`);
  const target = layoutOf(path, single);
  const added = single || !present ? [] : target.list().filter((file) => !files.includes(file));
  for (const file of files) {
    const content = readFileSync(snapshot.pathOf(file));
    createFile(target.pathOf(file));
    if (!content.equals(readFileSync(target.pathOf(file)))) replaceFile(target.pathOf(file), content);
  }
  for (const file of added) rmSync(target.pathOf(file));
}
