import { isUtf8 } from "node:buffer";
import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";

/** Clients load a few hundred lines of notes. Parsing takes several hundred times a file's size in memory. */
const MAX_BYTES = 500_000;
const MAX_FILES = 50_000;

export const isNotesFile = (name: string) => /\.(md|mdc|markdown)$/i.test(name);

/** The notes files under a folder, relative to it. A file with two names, as CLAUDE.md and AGENTS.md often are, is one. */
export function listNotes(folder: string): string[] {
  const files: string[] = [];
  const links: string[] = [];
  const walk = (under: string) => {
    for (const entry of readdirSync(join(folder, under), { withFileTypes: true })) {
      const name = join(under, entry.name);
      if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
      if (entry.isDirectory()) walk(name);
      else if (isNotesFile(name) && entry.isFile()) files.push(name);
      else if (isNotesFile(name) && statSync(join(folder, name), { throwIfNoEntry: false })?.isFile()) links.push(name);
    }
    if (files.length > MAX_FILES) throw new Error(`${folder} has more than 50,000 notes files`);
  };
  walk("");
  const real = realpathSync(folder);
  const seen = new Set(files.map((name) => join(real, name)));
  for (const name of links.sort()) {
    if (seen.size < seen.add(realpathSync(join(folder, name))).size) files.push(name);
  }
  return files.sort();
}

/** A byte-order mark is kept, so that writing the text back gives the same bytes. */
export function readNotesFile(path: string): string {
  if (statSync(path).size > MAX_BYTES) throw new Error("it is larger than 500 kB; split it");
  const bytes = readFileSync(path);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error("it is not UTF-8 text; save it as UTF-8");
  return bytes.toString();
}

/** Where a file's next contents wait. There is one such name for each file, so a killed run leaves no pile of them. */
export function draftOf(path: string): string {
  return join(dirname(path), `.${basename(path)}.memtend`);
}

/**
 * Gives a file new contents in one step, with its owner and mode. Editors take no lock, so with `expected` it is
 * compared just before that step and just after it; if it has been edited, the edit stands and the result is false.
 */
export function replaceFile(link: string, content: string | Buffer, expected?: string): boolean {
  const path = realpathSync(link);
  accessSync(path, constants.W_OK);
  const old = openSync(path, "r");
  try {
    const { uid, gid, mode, nlink, ino } = fstatSync(old);
    if (nlink > 1) throw new Error("it has another hard link, which would keep the old text");
    const draft = (bytes: string | Buffer) => {
      rmSync(draftOf(path), { force: true });
      const file = openSync(draftOf(path), "wx", 0o600);
      try {
        writeFileSync(file, bytes);
        fchownSync(file, uid, gid);
        fchmodSync(file, mode);
        fsyncSync(file);
      } finally {
        closeSync(file);
      }
    };
    draft(content);
    if (expected !== undefined && (readFileSync(path, "utf8") !== expected || statSync(path).ino !== ino)) return false;
    renameSync(draftOf(path), path);
    const replaced = readFileSync(old);
    const edited = expected !== undefined && replaced.toString() !== expected;
    if (edited) {
      draft(replaced);
      renameSync(draftOf(path), path);
    }
    const folder = openSync(dirname(path), "r");
    fsyncSync(folder);
    closeSync(folder);
    return !edited;
  } finally {
    closeSync(old);
    rmSync(draftOf(path), { force: true });
  }
}
