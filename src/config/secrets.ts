import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "./schema.js";

const kept = new Map<string, Buffer>();

/** Every file of secrets that the config names. */
export function secretFiles(config: Config): string[] {
  const ofStores = config.stores.flatMap((store) => Object.entries(store).filter(([key]) => key.endsWith("_file")));
  return [config.digest.smtp_password_file, config.backup.env_file, ...ofStores.map(([, file]) => file)].filter(
    (file) => typeof file === "string",
  );
}

/**
 * Reads the secrets while the process is still root's, as systemd does for the units. Only a config that nobody else
 * can have written may name them, or its writer could have any of root's files sent to a server of their own.
 */
export function keepSecrets(config: Config): void {
  const { uid, mode } = config.file ? statSync(config.file) : { uid: -1, mode: 0 };
  if (uid !== 0 || mode & 0o022) return;
  for (const file of secretFiles(config))
    if (statSync(file, { throwIfNoEntry: false })?.isFile()) kept.set(file, readFileSync(file));
}

/** The text of a secret's file, which may be root's alone: under systemd it arrives as the named credential. */
export function readSecret(credential: string, file: string): string {
  const passed = process.env.CREDENTIALS_DIRECTORY && join(process.env.CREDENTIALS_DIRECTORY, credential);
  const bytes = passed && existsSync(passed) ? readFileSync(passed) : (kept.get(file) ?? readFileSync(file));
  return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
}
