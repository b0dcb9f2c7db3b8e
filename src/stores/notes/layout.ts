import { basename, join } from "node:path";
import { listNotes } from "./files.js";

/** The files of a notes store, which is one file or a folder. Each has a name that doesn't change if the store moves. */
export interface Layout {
  single: boolean;
  list(): string[];
  pathOf(file: string): string;
}

export function layoutOf(path: string, single: boolean): Layout {
  return {
    single,
    list: () => (single ? [basename(path)] : listNotes(path)),
    pathOf: (file) => (single ? path : join(path, file)),
  };
}
