import { chownSync, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** Creates an empty, private file, and the folders above it, for the owner of the nearest folder that exists. */
export function createFile(file: string): void {
  const create = (path: string, make: () => void) => {
    const parent = dirname(path);
    if (!existsSync(parent)) create(parent, () => mkdirSync(parent, { mode: 0o700 }));
    make();
    const { uid, gid } = statSync(parent);
    if (process.getuid?.() === 0) chownSync(path, uid, gid);
  };
  if (!existsSync(file)) create(file, () => writeFileSync(file, "", { mode: 0o600 }));
}
