export { applyErase, erase } from "../jobs/erase/erase.js";
export { type ErasePlan, type EraseRequest, type EraseSummary, planErase, summarisePlan } from "../jobs/erase/plan.js";
export type { PlaceResult, Receipt } from "../jobs/erase/receipt.js";
