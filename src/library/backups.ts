export { type BackupHealth, backupHealth } from "../backups/health.js";
export { describeBackups, type ListedBackup } from "../backups/listing.js";
export { type BackupOptions, type BackupReport, backup } from "../jobs/backup/backup.js";
export { type Verdict, verifyBackups } from "../jobs/backup/verify.js";
