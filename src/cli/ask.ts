import { usageError } from "../base/errors.js";
import { withoutProgress } from "../process/progress.js";

export function atTerminal(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

/** One typed line, asked again while `validate` gives a complaint; undefined if the person gives up. */
export async function askText(
  message: string,
  initialValue = "",
  validate: (typed?: string) => string | undefined = () => undefined,
): Promise<string | undefined> {
  const { text, isCancel } = await import("@clack/prompts");
  const answer = await withoutProgress(() => text({ message, initialValue, validate, output: process.stderr }));
  return isCancel(answer) ? undefined : (answer ?? "");
}

export async function askYesNo(message: string): Promise<boolean> {
  const { confirm } = await import("@clack/prompts");
  return (await withoutProgress(() => confirm({ message, initialValue: false, output: process.stderr }))) === true;
}

/** Whether to carry out the plan that was just shown. With nobody to ask, it needs `--yes`. */
export async function consent(args: { yes?: boolean | undefined }, question: string): Promise<boolean> {
  if (args.yes) return true;
  if (atTerminal()) return askYesNo(question);
  throw usageError(
    "nothing was changed: there is no terminal to ask at.",
    "To go ahead, run the command again with --yes.",
  );
}
