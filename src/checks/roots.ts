import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readlinkSync,
  readSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { codeOf } from "../base/errors.js";
import type { Config } from "../config/schema.js";
import { bytes } from "../text/figures.js";
import { MAX_EVIDENCE_BYTES } from "./limits.js";

function under(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Symlinks resolved; a path that leads nowhere stays as it is. */
function real(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

function identity(path: string): string | undefined {
  return existsSync(path) ? identityOf(statSync(path)) : undefined;
}

function identityOf({ dev, ino }: Stats): string {
  return `${dev} ${ino}`;
}

/** The files that checks may read: those under `[check] roots`, apart from memtend's own. */
export class Roots {
  readonly #folders: string[];
  readonly #own: string[];
  readonly #databases: string[];

  constructor(config: Config) {
    const roots = config.check.roots ?? [];
    this.#folders = [...new Set([...roots, ...roots.map(real)])];
    this.#own = [config.state_dir, config.backup.dir, config.file, config.digest.smtp_password_file]
      .filter((path) => path !== undefined)
      .map(real);
    this.#databases = config.stores
      .flatMap(({ kind, path }) => (kind === "sqlite" && path ? [real(path)] : []))
      .flatMap((path) => [path, `${path}-wal`, `${path}-shm`]);
  }

  /** Why `path` may not be read, whether or not it exists; undefined if it may. */
  refusal(path: string): string | undefined {
    return this.#refusal(real(path));
  }

  #refusal(target: string): string | undefined {
    if (!this.#folders.some((root) => under(root, target)))
      return "it is outside `roots` under [check], once symlinks are followed";
    if (this.#databases.includes(target) || this.#own.some((own) => under(own, target)))
      return "it is one of memtend's own files";
  }

  /** Where a path that a person typed, or a source names, may lead: from `folders`, then from each root. */
  candidates(path: string, ...folders: string[]): string[] {
    return [...new Set([...folders, ...this.#folders].map((folder) => resolve(folder, path)))];
  }

  /** The file that a `file:` source names, if it lies inside the roots. A line number or fragment may follow it. */
  fileOfSource(source: string): string | undefined {
    const typed = /^\s*file:\s*(.{1,4096})$/i.exec(source.trimEnd())?.[1];
    if (typed === undefined || typed.includes("\0") || this.#folders.length === 0) return undefined;
    const path = typed.startsWith("//") ? pathOfUrl(typed) : typed;
    const bare = path.replace(/#[^/]*$|:L?\d+([:-]L?\d+)?$/, "");
    // "app/conf" is as usual a name for /srv/app/conf as "conf" is.
    const allowed = (name: string) =>
      this.candidates(name, ...this.#folders, ...this.#folders.map(dirname)).filter((file) => !this.refusal(file));
    const files = allowed(bare);
    if (bare === path && files.length < 2) return files[0];
    return [...allowed(path), ...files].find(existsSync) ?? files[0];
  }

  read(path: string): Buffer {
    try {
      return this.#read(realpathSync.native(path));
    } catch (error) {
      throw /^(ENOENT|ENOTDIR)$/.test(codeOf(error)) ? new Error("it does not exist") : error;
    }
  }

  #read(target: string): Buffer {
    const refuse = (cause: string | undefined) => {
      if (cause) throw new Error(cause);
    };
    refuse(this.#refusal(target));
    // Looked at before it is opened: opening a device can act on it, and closing a database drops SQLite's locks.
    const stats = statSync(target);
    refuse(unfit(stats));
    if (stats.nlink > 1 && this.#databases.some((file) => identity(file) === identityOf(stats)))
      refuse("it is a store");

    const file = openSync(
      target,
      constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW | constants.O_NOCTTY,
    );
    try {
      // A folder on the way may have been swapped for a symlink meanwhile.
      if (process.platform === "linux") refuse(this.#refusal(readlinkSync(`/proc/self/fd/${file}`)));
      const opened = fstatSync(file);
      refuse(unfit(opened));
      return readToEnd(file, opened.size);
    } finally {
      closeSync(file);
    }
  }
}

const tooLarge = () => `it is larger than ${bytes(MAX_EVIDENCE_BYTES)}`;

function unfit(stats: Stats): string | undefined {
  if (!stats.isFile()) return "it is not a regular file";
  return stats.size > MAX_EVIDENCE_BYTES ? tooLarge() : undefined;
}

/** The size is only a hint: a file may grow while it is read, and those in /proc claim to be empty. */
function readToEnd(file: number, size: number): Buffer {
  const parts: Buffer[] = [];
  for (let total = 0; total <= MAX_EVIDENCE_BYTES; ) {
    const part = Buffer.allocUnsafe(Math.max(size - total, 2048));
    const length = readSync(file, part);
    if (length === 0) return Buffer.concat(parts);
    parts.push(part.subarray(0, length));
    total += length;
  }
  throw new Error(tooLarge());
}

function pathOfUrl(rest: string): string {
  const path = rest.replace(/^\/\/(localhost(?=\/))?/, "");
  try {
    return decodeURIComponent(path).replaceAll("\0", "");
  } catch {
    return path;
  }
}
