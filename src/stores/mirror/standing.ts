import { pastedCommand } from "../../config/pasted-command.js";
import { isWritable } from "../../config/sections/store.js";
import { counted, figure } from "../../text/figures.js";
import type { Store } from "../sqlite/store.js";
import { lastPull } from "./last-pull.js";

type Hidden = "held" | "expired" | "replaced";

/** How a store of another kind stands beside what the rules want of it. */
export interface Standing {
  writable: boolean;
  /** Changes that the store has yet to follow. */
  waiting: number;
  waitingReason: string | undefined;
  /** The parts of the store that could not be read. */
  problems: string[];
  /** The expired facts that prune leaves in a read-only store. */
  wouldPrune: number;
  /** The facts that memtend hides, and that the store still gives its own agent. */
  served: Record<Hidden, number>;
  pulledAt: string | undefined;
  /** All of that in sentences, without fact text. */
  lines: string[];
  needsPerson: boolean;
}

export function waitingChanges(store: Store): { count: number; reason: string } {
  const sql =
    "SELECT count(*) AS count, coalesce(max(reason), 'the command was cut short') AS reason FROM mirror_change WHERE NOT parked";
  return store.prepare<{ count: number; reason: string }>(sql).get() as { count: number; reason: string };
}

/** Undefined for a SQLite store, whose view is the rules. */
export function standing(store: Store): Standing | undefined {
  if (store.entry.kind === "sqlite") return undefined;
  const { at, problems = [], hides = [] } = lastPull(store) ?? {};
  const writable = isWritable(store.entry);
  const count = (state: Hidden, condition: string) =>
    store.value<number>(
      `SELECT count(*) FROM memory AS m WHERE ${condition} AND id IN (SELECT id FROM mirror_row) AND {state m} = '${state}'`,
    ) ?? 0;
  const expired = count("expired", "{expired m}");
  const served = {
    held: hides.includes("held") ? 0 : count("held", "{held m}"),
    expired: hides.includes("expired") ? 0 : expired,
    replaced: hides.includes("replaced") ? 0 : count("replaced", "superseded_by IS NOT NULL"),
  };
  const { count: waiting, reason } = waitingChanges(store);
  const wouldPrune = writable ? 0 : expired;

  const command = (...words: string[]) => pastedCommand(store.config, store.name, words);
  const sentences = [
    ...(waiting > 0
      ? [`${counted(waiting, "change")} not made in the store yet: ${reason}. Then run: ${command("apply")}`]
      : []),
    ...(wouldPrune > 0
      ? [`it is read-only; with \`write = true\`, prune would have removed ${counted(wouldPrune, "expired fact")}.`]
      : []),
    ...Object.entries(served)
      .filter(([, facts]) => facts > 0)
      .map(
        ([state, facts]) =>
          `${figure(facts)} ${state} ${facts === 1 ? "fact is" : "facts are"} still being served to its agent, since the store can't hide one. See: ${command("list", "--state", state)}`,
      ),
    ...problems,
  ];
  return {
    writable,
    waiting,
    waitingReason: waiting > 0 ? reason : undefined,
    problems,
    wouldPrune,
    served,
    pulledAt: at,
    lines: sentences.map((sentence) => `Store "${store.name}": ${sentence}`),
    needsPerson: waiting + problems.length + served.held > 0,
  };
}

/** Whether the store's own agent still gets a fact that memtend hides or has removed. */
export function stillServed(store: Store, id: string): boolean {
  if (store.entry.kind === "sqlite" || !store.value("SELECT 1 FROM mirror_row WHERE id = ?", id)) return false;
  const state = store.value<Hidden | "live">("SELECT {state m} FROM memory AS m WHERE id = ?", id);
  return state === undefined || (state !== "live" && !lastPull(store)?.hides.includes(state));
}
