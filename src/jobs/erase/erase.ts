import type { Config } from "../../config/schema.js";
import { addNotice } from "../../state/notices.js";
import { withState } from "../../state/state.js";
import { addTombstones } from "../../state/tombstones.js";
import { person } from "../../stores/sqlite/store.js";
import { counted } from "../../text/figures.js";
import { carryOut, whileNothingCopies } from "./carry-out.js";
import { addTask } from "./pending.js";
import { type ErasePlan, type EraseRequest, planErase } from "./plan.js";
import { prove, type Receipt } from "./receipt.js";

/** Erases facts from every place that memtend keeps, for good, and proves it. */
export async function erase(config: Config, request: EraseRequest): Promise<Receipt> {
  return applyErase(config, await planErase(config, request));
}

/** Carries out a plan, and whatever an earlier erase left unfinished. */
export function applyErase(config: Config, { phrase, stores }: ErasePlan): Promise<Receipt> {
  const actor = person();
  return whileNothingCopies(config, async () => {
    // From this commit on the erase happens, whatever becomes of this process.
    withState(config, (state) =>
      state.transaction(() => {
        for (const { entry, rows, task } of stores) {
          addTombstones(state, rows);
          addTask(state, entry.name, task);
          if (rows.length === 0) continue;
          const facts = counted(task.ids.length, "fact");
          addNotice(state, "info", `Store "${entry.name}": ${actor.slice("user:".length)} erased ${facts}.`);
        }
      })(),
    );
    const rows = stores.flatMap((store) => store.rows);
    // The phrase itself stands for the facts that it matched; the rest of their chains are sought by their own text.
    const texts = rows.filter((row) => !phrase || !(row.matched || row.textStays)).map((row) => String(row.fact ?? ""));
    const sought = { phrase, texts: [...new Set(texts)].filter((text) => text.trim() !== "") };
    const done = await carryOut(config, sought, { actor, action: "erase" });
    return prove(
      config,
      sought,
      done,
      stores.reduce((sum, { task }) => sum + task.ids.length, 0),
    );
  });
}
