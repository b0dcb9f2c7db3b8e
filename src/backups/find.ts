import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { MemtendError, messageOf, usageError } from "../base/errors.js";
import type { Config } from "../config/schema.js";
import { readCatalog } from "./catalog.js";
import { type Backup, MANIFEST, readManifest } from "./manifest.js";

function readBackup(folder: string): Backup {
  try {
    const manifest = readManifest(folder);
    return { name: manifest.name, folder, manifest };
  } catch (error) {
    throw new MemtendError(
      `cannot read the backup in ${folder}: ${messageOf(error)}.`,
      "Choose another: memtend backups",
    );
  }
}

export interface Named {
  /** The backups that the word names, newest first. */
  matching: Backup[];
  /** It named one backup, not a date or a folder of them. */
  exact: boolean;
  /** Every backup in the folder where they lie. */
  neighbours: Backup[];
}

/** The backups in a folder, or the one backup that it is, or is a file of; undefined if it is neither. */
export function backupsAt(path: string): Named | undefined {
  const folder = resolve(existsSync(path) && existsSync(join(dirname(path), MANIFEST)) ? dirname(path) : path);
  if (existsSync(join(folder, MANIFEST))) {
    const backup = readBackup(folder);
    const others = readableBackups(dirname(folder)).filter((other) => other.folder !== folder);
    return { matching: [backup], exact: true, neighbours: [backup, ...others] };
  }
  const backups = readableBackups(folder);
  return backups.length > 0 ? { matching: backups, exact: false, neighbours: backups } : undefined;
}

function readableBackups(dir: string): Backup[] {
  try {
    return readCatalog(dir).backups;
  } catch {
    return [];
  }
}

/** What a user means by a word: a backup's name, a UTC date or time that names start with, or a folder. */
export function findBackups(config: Config, word: string): Named {
  const { backups, unreadable } = readCatalog(config.backup.dir);
  const typed = word.trim().replace(/\/$/, "");
  const broken = unreadable.find(({ name }) => name === typed);
  const named = broken ? readBackup(broken.folder) : backups.find(({ name }) => name === typed);
  if (named) return { matching: [named], exact: true, neighbours: backups };

  const date = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ](\d[\d:.]*)Z?)?$/i.exec(typed);
  if (date) {
    const [, year, month = "", day = "", time = ""] = date;
    const start = `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}T${time.replace(/^\d:/, "0$&").replaceAll(":", "")}`;
    const matching = backups.filter(({ name }) => name.startsWith(start));
    if (matching.length > 0) return { matching, exact: false, neighbours: backups };
  }
  const elsewhere = backupsAt(word);
  if (elsewhere) return elsewhere;
  throw usageError(
    `there is no backup "${word}" in ${config.backup.dir}.`,
    "Give a backup's name, its UTC date as YYYY-MM-DD, or a folder; or nothing, for the newest. To list them: memtend backups",
  );
}
