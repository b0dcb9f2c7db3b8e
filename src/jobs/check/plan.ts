import { stamp } from "../../base/time.js";
import { actorOf, type Definition, placeOf } from "../../checks/definition.js";
import { blankEvidence, type Evidence, evidenceOf, KeptTexts } from "../../checks/evidence.js";
import { judge, type Verdict } from "../../checks/judge.js";
import { searchTogether } from "../../checks/pattern.js";
import { type Reader, type Reading, Seen } from "../../checks/reader.js";
import { type WatchedFact, watchedFacts } from "../../checks/watched.js";
import { readState } from "../../state/state.js";
import type { Store } from "../../stores/sqlite/store.js";

const PROBES_AT_ONCE = 8;
/** As many files are kept in memory together as can be read in this time. */
const BATCH_MS = 5;

export interface Outcome {
  id: string;
  /** The text that was judged. */
  fact: string | null;
  /** The seal of the watch that a person set; null for one that a `file:` source implies, which confirms nothing. */
  seal: string | null;
  actor: string;
  /** Whether a check holds the fact at present. */
  held: boolean;
  verdict: Verdict;
  row: Evidence;
  /** The row in the state, if there is one. */
  stored: Evidence | undefined;
}

export interface Plan {
  outcomes: Outcome[];
  texts: KeptTexts;
  /** Facts that have evidence in the state, and no watch any longer. */
  unwatched: string[];
  /** For each file or probe that could not be read, why. */
  causes: Map<string, string>;
}

type Pending = Outcome & { definition: Definition };
type Read = [Pending[], Reading];

/** Reads every piece of evidence once, and judges each fact by it. Nothing is written. */
export async function planCheck(store: Store, reader: Reader): Promise<Plan> {
  const stored = readState(store.config, (state) => evidenceOf(state, store.name));
  const plan: Plan = { outcomes: [], texts: new KeptTexts(store.config), unwatched: [], causes: new Map() };
  const files = new Map<string, Pending[]>();
  const probes = new Map<string, Pending[]>();

  for (const watched of watchedFacts(store, reader.roots)) {
    const { id, fact, definition, seal, held } = watched;
    const known = stored.get(id);
    stored.delete(id);
    if (!watched.current) continue;
    const outcome: Pending = {
      id,
      fact,
      seal,
      held,
      definition,
      actor: actorOf(definition),
      verdict: "lapsed",
      row: startingRow(watched, known),
      stored: known,
    };
    plan.outcomes.push(outcome);
    if (watched.lapsed) continue;
    const [groups, name] = definition.probe === null ? [files, definition.file as string] : [probes, definition.probe];
    if (!groups.get(name)?.push(outcome)) groups.set(name, [outcome]);
  }
  plan.unwatched = [...stored.keys()];

  const read = async (group: Pending[]): Promise<Read> => [group, await reader.read((group[0] as Pending).definition)];
  // Files come first, so that reading them can't use up a running probe's time.
  const batch: Read[] = [];
  let began = performance.now();
  for (const group of files.values()) {
    batch.push(await read(group));
    if (performance.now() - began < BATCH_MS) continue;
    judgeAll(plan, batch.splice(0));
    began = performance.now();
  }
  judgeAll(plan, batch);
  const queue = probes.values();
  const work = async () => {
    for (const group of queue) judgeAll(plan, [await read(group)]);
  };
  await Promise.all(Array.from({ length: PROBES_AT_ONCE }, work));
  return plan;
}

function judgeAll(plan: Plan, batch: Read[]): void {
  // A reading remembers each look, so this leaves to the loop below only what it had no time for.
  searchTogether(() => {
    for (const [group, reading] of batch)
      for (const { definition } of group) if (definition.pattern) reading(definition);
  });
  for (const [group, reading] of batch) {
    for (const outcome of group) {
      const { definition } = outcome;
      const look = reading(definition);
      if (!(look instanceof Seen)) plan.causes.set(definition.file ?? `probe ${definition.probe}`, look.cause);
      Object.assign(outcome, judge(outcome.row, definition.expect, look, plan.texts));
    }
  }
}

function startingRow({ id, key, definition, seal, lapsed }: WatchedFact, known: Evidence | undefined): Evidence {
  if (known?.watch === key) return known;
  const blank = blankEvidence(id, key, placeOf(definition), definition.expect);
  if (lapsed) return { ...blank, finding: "lapsed", since: stamp() };
  // What the person saw when they set it is lost with the state, so nothing can be called unchanged.
  return seal !== null && definition.expect === null ? { ...blank, before_hash: "unknown" } : blank;
}
