export { type Audit, describeAges } from "../discover/audit.js";
export { type DiscoverOptions, discover } from "../discover/discover.js";
export { type ImportReport, importFrom } from "../discover/import.js";
export { type Inspection, inspect } from "../discover/inspect.js";
export type { Survey } from "../discover/survey.js";
export { type Applied, type ApplyOptions, apply } from "../jobs/apply.js";
