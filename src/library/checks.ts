/** @internal */
export { placeOf } from "../checks/definition.js";
export { describeFinding, type Finding } from "../checks/findings.js";
export type { WatchOptions } from "../checks/watch.js";
export { unwatch, type Watch, watch, watches } from "../checks/watches.js";
export { type CheckReport, check } from "../jobs/check/check.js";
