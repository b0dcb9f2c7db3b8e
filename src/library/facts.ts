export type { Expiry } from "../facts/expiry.js";
export { type Fact, type FactState, factStates, plainFact, type StatedFact } from "../facts/fact.js";
export { type Filter, isFiltered, type Selection } from "../facts/filter.js";
