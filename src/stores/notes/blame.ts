import { execFile } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { stamp } from "../../base/time.js";

/** The working tree that a file or folder lies in. */
export function repositoryOf(path: string): string | undefined {
  for (let folder = realpathSync(path); ; folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}

/**
 * When each committed line of a file was written, by its trimmed text. Empty if git can't say.
 * It asks about HEAD, not the working file, so that git runs none of the repository's filters.
 */
export async function lineDates(link: string): Promise<Map<string, string>> {
  const dates = new Map<string, string>();
  if (!repositoryOf(link)) return dates;
  const path = realpathSync(link);
  const { stdout } = await promisify(execFile)(
    "git",
    ["-c", "core.fsmonitor=false", "blame", "--porcelain", "--no-textconv", "-w", "HEAD", "--", basename(path)],
    {
      cwd: dirname(path),
      timeout: 30_000,
      maxBuffer: 1 << 27,
      env: { ...process.env, GIT_DIR: undefined, GIT_NO_LAZY_FETCH: "1" },
    },
  ).catch(() => ({ stdout: "" }));
  const times = new Map<string, string>();
  let commit = "";
  for (const line of stdout.split("\n")) {
    if (line.startsWith("\t")) dates.set(line.trim(), times.get(commit) ?? stamp());
    else if (line.startsWith("author-time "))
      times.set(commit, stamp(Math.min(Number(line.slice(12)) * 1000 || 0, Date.now())));
    else commit = /^[0-9a-f]{40,}/.exec(line)?.[0] ?? commit;
  }
  return dates;
}
