export { Exit, type ExitCode, MemtendError } from "./base/errors.js";
export type { Level, Log } from "./base/log.js";
export { loadConfig, type Where } from "./config/load.js";
/** @internal */
export { aimed } from "./config/pasted-command.js";
export type { Config, StoreConfig } from "./config/schema.js";
export { keepSecrets } from "./config/secrets.js";
export { type Diagnosis, doctor } from "./health/doctor.js";
export { type Status, status } from "./health/status.js";
export { runAll } from "./jobs/all.js";
export { type InitOptions, init } from "./jobs/init.js";
export type { JobOptions, JobResult } from "./jobs/job.js";
/** @internal */
export { type ExtraSqlTask, executeExtraSql } from "./jobs/prune/extra-sql.js";
export { type PruneReport, prune } from "./jobs/prune/prune.js";
export * from "./library/agents.js";
export * from "./library/backups.js";
export * from "./library/checks.js";
export * from "./library/digest.js";
export * from "./library/erase.js";
export * from "./library/facts.js";
export * from "./library/install.js";
export * from "./library/recall.js";
export * from "./library/stores.js";
export { findAccount } from "./systemd/account.js";
