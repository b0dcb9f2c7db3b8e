import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { sha256 } from "../base/crypto.js";
import { flush } from "./seal.js";

export const MANIFEST = "manifest.json";
const FORMAT = 1;

export interface BackedUpFile {
  /** Relative to the backup's folder. */
  name: string;
  bytes: number;
  sha256: string;
}

/** A sudden fall in a store's rows. Each backup repeats it until it is accepted or the store is restored. */
export interface Drop {
  from: number;
  to: number;
  /** The last backup before it. */
  before: string;
}

export interface Access {
  uid: number;
  gid: number;
  mode: number;
}

export interface BackedUpStore {
  kind: string;
  /** Where it was kept. */
  path?: string | undefined;
  /** The owner and mode of that file. */
  access?: Access | undefined;
  /** `NAME.db` comes first: a SQLite store, or the mirror of another kind. The rest lie under `NAME/`. */
  files: BackedUpFile[];
  /** How many facts it held. */
  rows: number;
  /** The newest row of its log; absent for a plain store. */
  log_head?: number | undefined;
  drops?: Drop[] | undefined;
}

export interface Manifest {
  memtend_backup: typeof FORMAT;
  /** The folder's name. A copy under another name is the user's. */
  name: string;
  /** Orders the backups of one folder, whatever the clock said. */
  sequence: number;
  created_at: string;
  /** Set for a backup taken before an adoption or a restore. */
  label?: string | undefined;
  /** Tells apart installations that share a folder. */
  state_dir: string;
  state_id: string;
  stores: Record<string, BackedUpStore>;
  /** The stores that could not be copied, each with the cause. */
  missing: Record<string, string>;
  /** The files that belong to no store. */
  files: BackedUpFile[];
  /** Set if it was rewritten after failing its checksums, which the new ones would hide. */
  damaged?: boolean | undefined;
}

export interface Backup {
  name: string;
  folder: string;
  manifest: Manifest;
}

function manifestSchema() {
  const inside = v.check((name: string) => !name.split("/").some((part) => part === "" || part === ".."));
  const files = v.array(v.looseObject({ name: v.pipe(v.string(), inside), bytes: v.number(), sha256: v.string() }));
  const drop = v.looseObject({ from: v.number(), to: v.number(), before: v.string() });
  return v.looseObject({
    memtend_backup: v.literal(FORMAT),
    name: v.string(),
    sequence: v.number(),
    created_at: v.pipe(v.string(), v.regex(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/)),
    state_dir: v.string(),
    state_id: v.string(),
    stores: v.record(
      v.string(),
      v.looseObject({ kind: v.string(), files, rows: v.number(), drops: v.optional(v.array(drop)) }),
    ),
    missing: v.record(v.string(), v.string()),
    files,
  });
}
let schema: ReturnType<typeof manifestSchema> | undefined;

/** Throws, with the cause, for a folder that has no manifest which this memtend can read. */
export function readManifest(folder: string): Manifest {
  const { checksum: _, ...manifest } = JSON.parse(readFileSync(join(folder, MANIFEST), "utf8"));
  if (manifest.memtend_backup > FORMAT) throw new Error("it was written by a newer memtend");
  schema ??= manifestSchema();
  if (!v.is(schema, manifest)) throw new Error(`its ${MANIFEST} is not one of memtend's`);
  return manifest as unknown as Manifest;
}

/** The manifest carries a checksum of itself, so that no bit of a backup can change unnoticed. */
export function manifestText(manifest: Manifest): string {
  return `${JSON.stringify({ ...manifest, checksum: sha256(JSON.stringify(manifest)) }, null, 2)}\n`;
}

export function writeManifest(folder: string, manifest: Manifest): void {
  writeFileSync(join(folder, MANIFEST), manifestText(manifest), { mode: 0o600 });
  flush(join(folder, MANIFEST));
}

export function filesOf(manifest: Manifest): BackedUpFile[] {
  return [...Object.values(manifest.stores).flatMap((store) => store.files), ...manifest.files];
}

export function sizeOf(manifest: Manifest): number {
  return filesOf(manifest).reduce((sum, file) => sum + file.bytes, 0);
}
