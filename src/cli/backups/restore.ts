import { Exit } from "../../base/errors.js";
import { leftOutOfRestore, type Restored, type RestorePlan, restore } from "../../index.js";
import { advice, logToStderr } from "../../process/output.js";
import { counted, figure, span } from "../../text/figures.js";
import { shown } from "../../text/shown.js";
import { consent } from "../ask.js";
import { command, dryRunOption, print, yesOption } from "../command.js";
import { configOfBackup } from "./config.js";

export const restoreCommand = command({
  usage: "restore [backup]",
  about: "Bring a store back to a backup, after saving it as it is",
  options: (yargs) =>
    yargs
      .positional("backup", {
        type: "string",
        describe:
          "A backup's name, a UTC date, or a folder. Without it, the newest ordinary one before any drop in rows",
      })
      .options({
        all: { type: "boolean", describe: "Every store of the config" },
        exact: { type: "boolean", describe: "Bring back facts that `forget` has removed since, too" },
        fact: { type: "string", requiresArg: true, describe: "Only this fact and its chain; the rest stays as it is" },
        to: { type: "string", requiresArg: true, describe: "Restore into this folder, and leave the store alone" },
        ...dryRunOption,
        ...yesOption,
      }),
  async run(args) {
    const { backup, store, all, exact, fact, to, dryRun } = args;
    const config = configOfBackup(args);
    const results = await restore(config, {
      ...{ backup, store, all, exact, fact, to, dryRun },
      log: logToStderr,
      consent(plans) {
        (args.json ? process.stderr : process.stdout).write(`${plans.flatMap(describePlan).join("\n")}\n`);
        return to !== undefined || consent(args, "Restore?");
      },
    });
    print(args, results, () => results.flatMap(dryRun ? describePlan : describeResult));
    const attention = results.flatMap((result) => result.attention ?? []);
    for (const name of leftOutOfRestore(config, { all, to })) {
      attention.push(
        `${name}: left as it is, since memtend only reads it. For its files, use --store ${name} --to DIR in place of --all.`,
      );
    }
    for (const line of attention) logToStderr("warning", line);
    return attention.length > 0 ? Exit.attention : Exit.done;
  },
});

const findings: Partial<Record<RestorePlan["found"], string>> = {
  missing: "The store is missing.",
  damaged: "The store can't be used as it is. What is there is kept.",
  unusable: "The store has no usable table of facts.",
};

function describePlan(plan: RestorePlan): string[] {
  const { forgotten, erased } = plan.kept_out;
  const facts = ({ count, sample }: RestorePlan["back"], heading: string) =>
    count === 0
      ? []
      : [
          `${heading}: ${counted(count, "fact")}`,
          ...sample.map(({ id, fact }) => `  ${id}  ${clipped(fact)}`),
          ...(count > sample.length ? [`  and ${figure(count - sample.length)} more`] : []),
        ];
  const changes = [
    ...facts(plan.back, "Coming back"),
    ...facts(plan.reverted, "Returning to an earlier text, date or successor"),
    ...facts(plan.going, "Written since, going to the trash"),
  ];
  return [
    `${plan.store}: restore ${plan.target ?? "it"} from the backup ${plan.backup}, whose checksums hold.`,
    ...plan.notes,
    findings[plan.found],
    ...(changes.length > 0 || plan.found === "elsewhere" ? changes : ["No fact changes."]),
    forgotten > 0 && `Staying out, unless --exact: ${counted(forgotten, "forgotten fact")}`,
    erased > 0 && `Staying out: ${counted(erased, "erased fact")}`,
    plan.tables.length > 0 && `Your other tables go back too: ${plan.tables.join(", ")}`,
    plan.pause_ms > 0 && `The agent's writes will wait for about ${span(plan.pause_ms)}.`,
  ].flatMap((line) => (line ? [shown(line)] : []));
}

function clipped(text: string): string {
  const chars = [...text.slice(0, 200)];
  return chars.length > 80 ? `${chars.slice(0, 79).join("")}…` : text;
}

function describeResult({ store, target, found, done, saved, going }: Restored): string[] {
  if (!done) return [`${store}: nothing was changed.`];
  return [
    `${store}: restored${found === "elsewhere" ? ` to ${target}` : ""}.`,
    saved && `What it held before is in ${saved}`,
    (going.count > 0 || found === "damaged") &&
      advice("To keep a fact written since: memtend list --state trashed, then memtend undo ID"),
  ].flatMap((line) => (line ? [shown(line)] : []));
}
