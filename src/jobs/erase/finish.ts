import { addNotice } from "../../state/notices.js";
import { withState } from "../../state/state.js";
import type { Run } from "../job.js";
import { pendingTasks } from "./pending.js";

/** Finishes an erase that was killed, or that something was in the way of. Call it with no store open. */
export async function finishErasures(run: Run): Promise<void> {
  const { config } = run;
  const pending = pendingTasks(config);
  if (run.dryRun || !config.stores.some(({ name }) => Object.hasOwn(pending, name))) return;
  try {
    const { carryOut, whileNothingCopies } = await import("./carry-out.js");
    const act = { actor: "memtend", action: "erase" };
    const { places } = await whileNothingCopies(config, () => carryOut(config, { texts: [] }, act));
    const left = places.filter((place) => place.unfinished);
    const lines = left.map(({ name, unfinished }) => `An erase is still incomplete in ${name}: ${unfinished}`);
    for (const line of lines) run.needsPerson(line);
    if (lines.length === 0) run.log("info", "finished an erase that was incomplete");
    withState(config, (state) => {
      for (const line of lines) addNotice(state, "warning", line);
      if (lines.length === 0)
        addNotice(
          state,
          "info",
          "An erase that was incomplete has been finished. For a receipt: memtend erase --matching -",
        );
    });
  } catch (error) {
    run.fail(error, "finish an erase");
  }
}
