import { hash } from "node:crypto";
import { statSync } from "node:fs";

/** Long enough that no two facts of a store share one, short enough to type. */
export function fingerprint(...parts: unknown[]): string {
  return hash("sha256", JSON.stringify(parts)).slice(0, 12);
}

/** A second write within the same tick of a coarse clock would leave a file's times as they are. */
const SETTLED_MS = 2000;

/** Differs once the file has been written to. Undefined while it is too fresh for that to be certain. */
export function fileStamp(path: string): string | undefined {
  const { ino, size, mtimeMs, ctimeMs } = statSync(path);
  return Math.abs(Date.now() - ctimeMs) < SETTLED_MS ? undefined : `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}
