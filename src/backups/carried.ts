import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../base/crypto.js";
import type { Config } from "../config/schema.js";
import { forgottenRows } from "../state/forgotten.js";
import { readState } from "../state/state.js";
import { exportTombstones, importTombstones, TOMBSTONES } from "../state/tombstones.js";
import { watchKeys } from "../state/watch-keys.js";
import type { BackedUpFile, Backup } from "./manifest.js";
import { withoutSecrets } from "./public-config.js";
import { seal } from "./seal.js";

const CONFIG_COPY = "memtend.ini";
export const FORGOTTEN = "forgotten.json";
export const WATCH_KEYS = "watch-keys.json";

function write(folder: string, name: string, text: string): BackedUpFile {
  writeFileSync(join(folder, name), text, { mode: 0o600 });
  return seal(folder, name);
}

/** Writes what a new machine needs beside the stores: the config, and the part of the state that outlives a restore. */
export function writeCarried(config: Config, folder: string): BackedUpFile[] {
  return [
    write(folder, TOMBSTONES, exportTombstones(config)),
    write(folder, FORGOTTEN, `${JSON.stringify(readState(config, forgottenRows))}\n`),
    write(folder, WATCH_KEYS, `${JSON.stringify(readState(config, watchKeys))}\n`),
    ...(config.file ? [write(folder, CONFIG_COPY, withoutSecrets(readFileSync(config.file, "utf8")))] : []),
  ];
}

/** Gives a rewritten backup today's tombstones, beside any that only it had. */
export function refreshCarried(config: Config, copy: Backup): BackedUpFile[] {
  for (const text of carriedTexts([copy], TOMBSTONES)) importTombstones(config, text);
  const others = copy.manifest.files.filter(({ name }) => name !== TOMBSTONES);
  return [write(copy.folder, TOMBSTONES, exportTombstones(config)), ...others];
}

/** The different contents that the file `name` has in these backups. One that fails its checksum is passed over. */
export function carriedTexts(backups: Backup[], name: string): string[] {
  const texts = new Map<string, string>();
  for (const { folder, manifest } of backups) {
    const listed = manifest.files.find((file) => file.name === name);
    if (!listed || texts.has(listed.sha256)) continue;
    try {
      const text = readFileSync(join(folder, name), "utf8");
      if (sha256(text) === listed.sha256) texts.set(listed.sha256, text);
    } catch {
      // One damaged backup must not stop the restore of another. It is for `verify` to report.
    }
  }
  return [...texts.values()];
}
