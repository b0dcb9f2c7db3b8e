import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../config/schema.js";
import { type Backup, MANIFEST, type Manifest } from "./manifest.js";

/** Our backups, newest first. */
export function listBackups(config: Config): Backup[] {
  const { dir } = config.backup;
  if (!existsSync(dir)) return [];
  return readdirSync(dir)
    .filter((name) => /^\d{4}-/.test(name) && existsSync(join(dir, name, MANIFEST)))
    .sort()
    .reverse()
    .map((name) => {
      const folder = join(dir, name);
      return { name, folder, manifest: JSON.parse(readFileSync(join(folder, MANIFEST), "utf8")) as Manifest };
    });
}
