import { existsSync } from "node:fs";
import { join } from "node:path";
import { MemtendError } from "../base/errors.js";
import type { Config } from "../config/schema.js";
import type { Account } from "../systemd/account.js";
import { runAs } from "./owner.js";
import type { installSteps } from "./steps.js";

type Steps = typeof installSteps;

/** Has the memtend in the folder `program` take one step as the owner, on the Node that it carries if it has one. */
export function runStep<Step extends keyof Steps>(
  program: string,
  owner: Account,
  step: Step,
  config: Config,
): Awaited<ReturnType<Steps[Step]>> {
  const node = [join(program, "runtime/bin/node")].find(existsSync) ?? process.execPath;
  const { status, signal, stdout, stderr } = runAs(owner, [node, join(program, "dist/install-step.cjs")], {
    input: JSON.stringify({ step, config }),
    env: { LD_LIBRARY_PATH: join(program, "runtime/system-lib") },
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  if (status !== 0) {
    const cause = signal ?? /^.*(Error|denied|memtend:).*$/m.exec(stderr)?.[0] ?? stderr.trim();
    throw new MemtendError(
      `the program in ${program} does not run as ${owner.name}: ${cause}.`,
      "Check that this user may enter that folder and run files in it, or get memtend again.",
    );
  }
  const { result, failure } = JSON.parse(stdout);
  if (failure) throw new MemtendError(failure.message, failure.next, failure.exitCode);
  return result;
}
