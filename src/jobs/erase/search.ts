import { readdirSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../base/errors.js";
import { packageFile } from "../../package-file.js";
import type { Needles } from "../../text/needles.js";

export interface Hit {
  file: string;
  /** Why it could not be searched. */
  unreadable?: string;
}

/** The regular files under a folder. A folder that can't be listed stands for its files, so that it is reported. */
export function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? filesIn(path) : entry.isFile() ? [path] : [];
    });
  } catch (error) {
    return codeOf(error) === "ENOENT" ? [] : [folder];
  }
}

/** The files whose bytes hold a needle. */
export async function searchFiles(needles: Needles, files: string[]): Promise<Hit[]> {
  const { execFile } = await import("node:child_process");
  const half = (parity: number) =>
    new Promise<Hit[]>((resolve, reject) => {
      const program = packageFile("dist", "erase-search.cjs");
      const child = execFile(process.execPath, [program], { maxBuffer: 2 ** 28 }, (error, output) =>
        error ? reject(new Error(`the search ended with ${error.signal ?? error.code}`)) : resolve(JSON.parse(output)),
      );
      child.stdin?.on("error", () => {});
      child.stdin?.end(JSON.stringify({ needles, files: files.filter((_, index) => index % 2 === parity) }));
    });
  return (await Promise.all([half(0), half(1)])).flat();
}
