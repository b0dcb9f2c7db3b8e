import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { basename } from "node:path";
import { realPath } from "../base/paths.js";

/**
 * Whether a running process has this file mounted without its folder, as `docker run -v FILE:FILE` does. It would keep
 * its WAL where nobody else looks.
 */
export function mountedAlone(file: string): boolean {
  const { dev, ino } = statSync(file);
  const name = basename(realPath(file));
  const namespaces = new Set<string>();
  return readdirSync("/proc").some((pid) => {
    try {
      const namespace = readlinkSync(`/proc/${pid}/ns/mnt`);
      if (namespaces.has(namespace)) return false;
      namespaces.add(namespace);
      return readFileSync(`/proc/${pid}/mountinfo`, "utf8")
        .split("\n")
        .some((line) => {
          const [source = "", point] = line.split(" ").slice(3, 5).map(unescaped);
          const mounted = basename(source) === name && statSync(`/proc/${pid}/root${point}`);
          return mounted && mounted.dev === dev && mounted.ino === ino;
        });
    } catch {
      // Not a process, one that has ended, or another user's.
      return false;
    }
  });
}

function unescaped(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
}
