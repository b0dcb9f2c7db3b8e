import { Exit } from "../../base/errors.js";
import { type Diagnosis, doctor } from "../../index.js";
import { logToStderr } from "../../process/output.js";
import { counted } from "../../text/figures.js";
import { shown } from "../../text/shown.js";
import { command, configOf, dryRunOption, print } from "../command.js";

export const doctorCommand = command({
  usage: "doctor",
  about: "Check the stores, the files, the units and the mail",
  options: (yargs) =>
    yargs.options({ fix: { type: "boolean", describe: "Make the repairs that need no decision" }, ...dryRunOption }),
  async run(args) {
    const found = await doctor(configOf(args), { store: args.store, fix: args.fix && !args.dryRun, log: logToStderr });
    const diagnoses = found.map((each) => ({ ...each, text: shown(each.text) }));
    const problems = diagnoses.filter(({ level }) => level === "problem").length;
    print(args, diagnoses, () => [
      ...diagnoses.flatMap((each, index) => [
        ...(each.store === diagnoses[index - 1]?.store ? [] : [heading(each)]),
        ...describe(each),
      ]),
      problems > 0 ? `Found ${counted(problems, "problem")}.` : "Found no problem.",
    ]);
    return problems > 0 ? Exit.attention : Exit.done;
  },
});

const heading = ({ store }: Diagnosis) => (store === null ? "The installation" : `Store "${store}"`);

function describe({ level, check, text, next, sql }: Diagnosis): string[] {
  const mark = level === "problem" ? "PROBLEM" : level;
  return [
    `  ${mark.padEnd(8)}${check}: ${text}`,
    ...(next?.split("\n") ?? []).map((line) => `          ${shown(line)}`),
    ...(sql ? [sql] : []),
  ];
}
