import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";

function orNone<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    // The process has ended, or is another user's.
    return [];
  }
}

/** The processes that have a file open, or had when it was deleted, as far as /proc shows them to this user. */
export function holdersOf(path: string): string[] {
  const opens = (pid: string) =>
    orNone(() => readdirSync(`/proc/${pid}/fd`)).some((descriptor) =>
      orNone(() => [readlinkSync(`/proc/${pid}/fd/${descriptor}`)]).some(
        (to) => to === path || to === `${path} (deleted)`,
      ),
    );
  const pids = orNone(() => readdirSync("/proc")).filter((name) => /^\d+$/.test(name) && opens(name));
  return [...new Set([...pids, ...lockersOf(path)])];
}

/** Locks show for every user and container, and a connection in WAL mode always holds one. */
function lockersOf(path: string): string[] {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  if (!stats) return [];
  const hex = (part: bigint) => part.toString(16).padStart(2, "0");
  const [major, minor] = [(stats.dev >> 8n) & 0xfffn, (stats.dev & 0xffn) | ((stats.dev >> 12n) & 0xfff00n)];
  const file = `${hex(major)}:${hex(minor)}:${stats.ino}`;
  return orNone(() => readFileSync("/proc/locks", "utf8").split("\n"))
    .map((line) => line.split(/\s+/))
    .filter((fields) => fields.includes(file))
    .map((fields) => fields[fields.indexOf(file) - 1] ?? "");
}
