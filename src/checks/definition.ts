import { basename } from "node:path";
import { crypto } from "../base/crypto.js";

/** What to read, how to narrow it, and what to expect there. Exactly one of `file` and `probe` is set. */
export interface Definition {
  file: string | null;
  probe: string | null;
  json_path: string | null;
  pattern: string | null;
  expect: string | null;
}

export function hashOf(content: string | Uint8Array): string {
  return crypto().hash("sha256", content, "base64url");
}

export function newKey(): string {
  return crypto().randomBytes(32).toString("base64url");
}

/**
 * Proof that this installation set this watch on this text. Without it, whoever can write the store could make a fact
 * confirm itself, or read a file by planting watches with guessed expectations and seeing which facts are held.
 */
export function sealOf(key: string, id: string, fact: string | null, watch: Definition): string {
  const sealed = [id, fact, watch.file, watch.probe, watch.json_path, watch.pattern, watch.expect];
  // SHA-3 has no length extension, so a key in front makes it a MAC, in a third of the time of an HMAC.
  return crypto().hash("sha3-256", key + JSON.stringify(sealed), "base64url");
}

export function wholeFile(file: string): Definition {
  return { file, probe: null, json_path: null, pattern: null, expect: null };
}

/** As in "/srv/app/package.json at packageManager". */
export function placeOf({ file, probe, json_path, pattern }: Definition): string {
  return `${file ?? `probe ${probe}`}${json_path ? ` at ${json_path}` : ""}${pattern ? ` matching /${pattern}/` : ""}`;
}

/** Who the log says confirmed or held a fact. */
export function actorOf({ file, probe }: Definition): string {
  return `check:${probe ?? basename(file ?? "")}`;
}
