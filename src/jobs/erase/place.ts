import { explain } from "../../base/errors.js";

/** Somewhere that erase has been. */
export interface Place {
  name: string;
  /** Whether anything was removed there. */
  changed: boolean;
  /** Why the work there is not done, with the next step. */
  unfinished?: string | undefined;
  /** The stores whose erasure stays pending if it isn't. */
  stores: string[];
  /** The files and folders to search afterwards. */
  paths: string[];
  /** The stores' SQLite files among them. */
  databases: string[];
}

export function place(name: string, stores: string[], paths: string[]): Place {
  return { name, changed: false, stores, paths, databases: [] };
}

/** Does the work of one place. A failure there doesn't stop the others. */
export async function attempt(where: Place, work: () => void | Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    const { message, next } = explain(error, "erase there");
    where.unfinished = `${message} ${next}`;
  }
}
