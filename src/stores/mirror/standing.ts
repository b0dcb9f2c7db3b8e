import { pastedCommand } from "../../config/pasted-command.js";
import { isWritable } from "../../config/sections/store.js";
import { counted, figure } from "../../text/figures.js";
import type { Store } from "../sqlite/store.js";
import { lastPull } from "./last-pull.js";

type Hidden = "held" | "expired" | "replaced";

/** How a store of another kind stands beside what the rules want of it. */
export interface Standing {
  /** Changes that the store has yet to follow. */
  waiting: number;
  /** The parts of the store that could not be read. */
  problems: string[];
  /** Sentences, without fact text, on what needs a person: changes that wait, unread parts, held facts still served. */
  faults: string[];
  /** Likewise, on what is only worth knowing. */
  notes: string[];
}

export function waitingChanges(store: Store): { count: number; reason: string } {
  const sql =
    "SELECT count(*) AS count, coalesce(max(reason), 'the command was cut short') AS reason FROM mirror_change WHERE NOT parked";
  return store.prepare<{ count: number; reason: string }>(sql).get() as { count: number; reason: string };
}

/** Undefined for a SQLite store, whose view is the rules. */
export function standing(store: Store): Standing | undefined {
  if (store.entry.kind === "sqlite") return undefined;
  const { problems = [], hides = [] } = lastPull(store) ?? {};
  const count = (state: Hidden, condition: string) =>
    store.value<number>(
      `SELECT count(*) FROM memory AS m WHERE ${condition} AND id IN (SELECT id FROM mirror_row) AND {state m} = '${state}'`,
    ) ?? 0;
  const command = (...words: string[]) => pastedCommand(store.config, store.name, words);
  const served = (state: Hidden, facts: number) =>
    facts > 0 &&
    !hides.includes(state) &&
    `${figure(facts)} ${state} ${facts === 1 ? "fact is" : "facts are"} still being served to its agent, since the store can't hide one. See: ${command("list", "--state", state)}`;
  const expired = count("expired", "{expired m}");
  const { count: waiting, reason } = waitingChanges(store);
  const said = (...sentences: (string | false)[]) =>
    sentences.flatMap((sentence) => (sentence ? `Store "${store.name}": ${sentence}` : []));
  return {
    waiting,
    problems,
    faults: said(
      waiting > 0 &&
        `${counted(waiting, "change")} not made in the store yet: ${reason}. Then run: ${command("apply")}`,
      served("held", count("held", "{held m}")),
      ...problems,
    ),
    notes: said(
      expired > 0 &&
        !isWritable(store.entry) &&
        `it is read-only; with \`write = true\`, prune would have removed ${counted(expired, "expired fact")}.`,
      served("expired", expired),
      served("replaced", count("replaced", "superseded_by IS NOT NULL")),
    ),
  };
}

/** Whether the store's own agent still gets a fact that memtend hides or has removed. */
export function stillServed(store: Store, id: string): boolean {
  if (store.entry.kind === "sqlite" || !store.value("SELECT 1 FROM mirror_row WHERE id = ?", id)) return false;
  const state = store.value<Hidden | "live">("SELECT {state m} FROM memory AS m WHERE id = ?", id);
  return state === undefined || (state !== "live" && !lastPull(store)?.hides.includes(state));
}
