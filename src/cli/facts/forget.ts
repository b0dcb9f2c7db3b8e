import { Exit } from "../../base/errors.js";
import { type Expiry, ExpiryNeeded, type Forgetting, type Memory, pastedCommand, type Selection } from "../../index.js";
import { counted, span } from "../../text/figures.js";
import { shown } from "../../text/shown.js";
import { askText, atTerminal, consent } from "../ask.js";
import { command, dryRunOption, yesOption } from "../command.js";
import { factLine } from "./lines.js";
import { note, printChanged, runOnMemory } from "./memory-of.js";
import { EXPIRY_QUESTION, expiryOptions, filterOptions, selectionOf, typedExpiry } from "./options.js";

export const forgetCommand = command({
  usage: "forget [ids..]",
  about: "Move facts to the trash; a current fact takes its earlier versions with it",
  options: (yargs) => yargs.options({ ...filterOptions, ...yesOption, ...dryRunOption }),
  run: (args) =>
    runOnMemory(args, async (memory, exitWith) => {
      let declined = false;
      const ask = async (plan: Forgetting) => {
        if (!args.json) process.stdout.write(`${planLines(plan).join("\n")}\n`);
        else if (atTerminal()) process.stderr.write(`${planLines(plan).join("\n")}\n`);
        declined = !(await consent(args, `Forget ${counted(plan.facts.length, "fact")}?`));
        return !declined;
      };
      const unasked = args.yes || args.dryRun;
      const result = await memory.forget(selectionOf(args), { consent: unasked ? undefined : ask });
      const { facts, blocked } = result;
      if (args.json || (!declined && facts.length + blocked.length === 0) || (unasked && facts.length > 0)) {
        printChanged(args, facts, ["Forgot", "forget"]);
      }
      if (unasked) cascadeLines(result).forEach(note);
      if (declined) note("Nothing was changed.");
      for (const { id, cause } of blocked) note(`${id} stays: your own foreign key or trigger refused (${cause}).`);
      const last = facts.at(-1);
      if (last && !args.dryRun) {
        const { config } = memory;
        const undo =
          facts.length <= 10
            ? pastedCommand(
                config,
                last.store,
                ["undo"],
                facts.map(({ id }) => id),
              )
            : "memtend undo, with the same ids or filters";
        note(
          `The trash keeps ${facts.length === 1 ? "it" : "them"} for ${span(config.prune.trash)}. To take this back: ${undo}`,
        );
      }
      if (blocked.length > 0) exitWith(Exit.attention);
    }),
});

function planLines(plan: Forgetting): string[] {
  return [
    `${counted(plan.facts.length, "fact")} would go to the trash:`,
    ...plan.facts.map(factLine),
    ...cascadeLines(plan),
  ];
}

function cascadeLines({ cascades }: Forgetting): string[] {
  return cascades.map(
    ({ table, rows }) =>
      `Your foreign key also deletes ${counted(rows, "row")} of ${shown(table)}, which the trash does not keep.`,
  );
}

export const undoCommand = command({
  usage: "undo [ids..]",
  about: "Bring facts back from the trash, which `list --state trashed` shows",
  options(yargs) {
    const { state: _, ...filters } = filterOptions;
    return yargs.options({ ...expiryOptions, ...filters, ...dryRunOption });
  },
  run: (args) =>
    runOnMemory(args, async (memory) => {
      const { facts, current, cascaded } = await undoAsking(memory, selectionOf(args), args);
      printChanged(args, facts, ["Brought back", "bring back"]);
      for (const id of current) note(`${id} had been replaced; it is current again, since its successor is gone.`);
      if (cascaded && facts.length > 0) {
        const where = cascaded.backup
          ? `The backup ${cascaded.backup} has them.`
          : "No backup is old enough to have them.";
        note(`Rows of ${cascaded.tables.join(", ")} that were deleted with a fact do not come back. ${where}`);
      }
    }),
});

async function undoAsking(memory: Memory, selection: Selection, { ttl, expires, never }: Expiry) {
  try {
    return await memory.undo(selection, { ttl, expires, never });
  } catch (error) {
    if (!(error instanceof ExpiryNeeded) || !atTerminal()) throw error;
    const typed = await askText(`${shown(error.id)} has expired. ${EXPIRY_QUESTION}`);
    if (!typed?.trim()) throw error;
    return memory.undo(selection, typedExpiry(typed));
  }
}
