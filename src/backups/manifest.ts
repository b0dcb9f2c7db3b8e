export const MANIFEST = "manifest.json";

export interface BackedUpFile {
  /** Relative to the backup's folder. */
  name: string;
  bytes: number;
  sha256: string;
}

export interface BackedUpStore {
  kind: string;
  files: BackedUpFile[];
  /** How many facts it held. */
  rows: number;
}

export interface Manifest {
  memtend_backup: 1;
  created_at: string;
  /** Set for a backup taken before an adoption or a restore. */
  label?: string;
  stores: Record<string, BackedUpStore>;
}

export interface Backup {
  name: string;
  folder: string;
  manifest: Manifest;
}
