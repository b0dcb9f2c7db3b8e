import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../config/schema.js";
import { forgottenRows } from "../state/forgotten.js";
import { readState } from "../state/state.js";
import { exportTombstones, importTombstones, TOMBSTONES } from "../state/tombstones.js";
import { watchKeys } from "../state/watch-keys.js";
import type { BackedUpFile, Backup } from "./manifest.js";
import { withoutSecrets } from "./public-config.js";
import { describeFile, seal } from "./seal.js";

const CONFIG_COPY = "memtend.ini";
export const FORGOTTEN = "forgotten.json";
export const WATCH_KEYS = "watch-keys.json";

async function write(folder: string, name: string, text: string): Promise<BackedUpFile> {
  writeFileSync(join(folder, name), text, { mode: 0o600 });
  return seal(folder, name);
}

/** Writes what a new machine needs beside the stores: the config, and the part of the state that outlives a restore. */
export async function writeCarried(config: Config, folder: string): Promise<BackedUpFile[]> {
  return [
    await write(folder, TOMBSTONES, exportTombstones(config)),
    await write(folder, FORGOTTEN, `${JSON.stringify(readState(config, forgottenRows))}\n`),
    await write(folder, WATCH_KEYS, `${JSON.stringify(readState(config, watchKeys))}\n`),
    ...(config.file ? [await write(folder, CONFIG_COPY, withoutSecrets(readFileSync(config.file, "utf8")))] : []),
  ];
}

/** Gives a rewritten backup today's tombstones, beside any that only it had. */
export async function refreshCarried(config: Config, copy: Backup): Promise<BackedUpFile[]> {
  for (const text of await carriedTexts([copy], TOMBSTONES)) importTombstones(config, text);
  const others = copy.manifest.files.filter(({ name }) => name !== TOMBSTONES);
  return [await write(copy.folder, TOMBSTONES, exportTombstones(config)), ...others];
}

/** The different contents that the file `name` has in these backups. One that fails its checksum is passed over. */
export async function carriedTexts(backups: Backup[], name: string): Promise<string[]> {
  const texts = new Map<string, string>();
  for (const { folder, manifest } of backups) {
    const listed = manifest.files.find((file) => file.name === name);
    if (!listed || texts.has(listed.sha256)) continue;
    const found = await describeFile(folder, name).catch(() => undefined);
    if (found?.sha256 === listed.sha256) texts.set(listed.sha256, readFileSync(join(folder, name), "utf8"));
  }
  return [...texts.values()];
}
