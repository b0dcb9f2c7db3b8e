import * as fs from "node:fs";
import { dirname } from "node:path";

/** Changes to files, each made in one step, that can all be taken back. */
export class Changes {
  readonly #undo: (() => unknown)[] = [];

  /** Creates what is missing of a folder's path. Taking it back spares a folder that has been filled since. */
  folder(path: string, mode = 0o755): void {
    if (fs.existsSync(path)) return;
    this.folder(dirname(path));
    fs.mkdirSync(path, { mode });
    this.#undo.push(() => removeIfEmpty(path));
  }

  /** A file that is there keeps its owner and mode. */
  async write(path: string, text: string, fresh: { mode: number; gid?: number | undefined }): Promise<void> {
    const { default: writeFile } = await import("write-file-atomic");
    const before = fs.existsSync(path) ? fs.readFileSync(path) : undefined;
    if (before?.equals(Buffer.from(text))) return;
    this.folder(dirname(path));
    await writeFile(path, text, before ? {} : { mode: fresh.mode });
    this.#undo.push(() => (before ? writeFile(path, before) : fs.rmSync(path)));
    if (!before && fresh.gid !== undefined) fs.chownSync(path, -1, fresh.gid);
  }

  move(from: string, to: string): void {
    fs.renameSync(from, to);
    this.#undo.push(() => fs.renameSync(to, from));
  }

  /** Whatever has that name already is left alone. */
  link(path: string, target: string): void {
    if (entryAt(path)) return;
    this.folder(dirname(path));
    fs.symlinkSync(target, path);
    this.#undo.push(() => fs.rmSync(path));
  }

  /** A step that fails, as on a full disk, doesn't stop the earlier changes from being taken back. */
  async takeBack(): Promise<void> {
    const step = this.#undo.pop();
    if (!step) return;
    try {
      await step();
    } finally {
      await this.takeBack();
    }
  }
}

/** What has this name, be it a link that leads nowhere. */
export function entryAt(path: string): fs.Stats | undefined {
  return fs.lstatSync(path, { throwIfNoEntry: false });
}

export function linksTo(path: string, target: string): boolean {
  return entryAt(path)?.isSymbolicLink() === true && fs.readlinkSync(path) === target;
}

export function removeIfEmpty(folder: string): void {
  if (fs.existsSync(folder) && fs.readdirSync(folder).length === 0) fs.rmdirSync(folder);
}
