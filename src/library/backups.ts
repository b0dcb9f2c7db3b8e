export { type BackupHealth, backupHealth } from "../backups/health.js";
export { describeBackups, type ListedBackup } from "../backups/listing.js";
/** @internal */
export { seal } from "../backups/seal.js";
export { type BackupOptions, type BackupReport, backup } from "../jobs/backup/backup.js";
export { type Verdict, verifyBackups } from "../jobs/backup/verify.js";
export type { RestoreOptions, RestorePlan } from "../jobs/restore/plan.js";
export { leftOutOfRestore, type Restored, restore } from "../jobs/restore/restore.js";
export { configForBackup } from "../jobs/restore/without-config.js";
