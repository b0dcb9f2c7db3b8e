import { Exit, type ExitCode, explain, usageError } from "../base/errors.js";
import { type Log, silent } from "../base/log.js";
import { pastedCommand } from "../config/pasted-command.js";
import type { Config } from "../config/schema.js";
import type { Letter } from "../mail/letter.js";
import { hostName, sendLetter } from "../mail/send.js";
import { addNotice } from "../state/notices.js";
import { jobNames, lastRun } from "../state/runs.js";
import { readState, withState } from "../state/state.js";
import { shellLine } from "../text/shell.js";

const RECORD_LINES = 10;

/**
 * Mails that a unit failed. It writes nothing unless that fails too, so a full disk doesn't stop it; an alert that
 * can't be sent leads `status` and the next digest. `known` is a cause that the caller has met itself.
 */
export async function alert(config: Config, unit: string, log: Log = silent, known?: string): Promise<ExitCode> {
  const problems = known ? [known] : record(config, unit);
  const { MONITOR_SERVICE_RESULT: result, MONITOR_EXIT_STATUS: status } = process.env;
  const journal = config.file?.startsWith("/etc/") ? ["sudo", "journalctl"] : ["journalctl", "--user"];
  const letter: Letter = {
    subject: `${hostName()}: ${unit} failed`,
    lead: result ? `systemd reports: ${result}, status ${status}.` : "It runs again at its next scheduled time.",
    problems,
    sections: [],
    footer: [
      `Its journal: ${shellLine([...journal, "-e", "-u", unit])}`,
      `Every job: ${pastedCommand(config, undefined, ["status"])}`,
    ],
  };

  let exitCode: ExitCode = Exit.done;
  let why = "there is no `to` under [digest].";
  try {
    if (config.digest.to) {
      await sendLetter(config, letter);
      log("info", `mailed that ${unit} failed`);
      return exitCode;
    }
  } catch (error) {
    const { message, next } = explain(error, "send the alert");
    why = `${message} ${next}`;
    exitCode = Exit.failed;
  }
  log(exitCode ? "error" : "warning", `the alert for ${unit} was not sent: ${why}`);
  const notice = `${unit} failed, and the alert was not sent: ${why} The run: ${problems.at(-1)}`;
  withState(config, (state) => addNotice(state, "error", notice));
  return exitCode;
}

/** What the state knows of the run that failed. */
function record(config: Config, unit: string): string[] {
  const job = unit.split(/[^a-z]+/).flatMap((word) => jobNames.filter((name) => name === word))[0];
  if (!job) return ["It is not one of memtend's jobs, so there is no record of its run."];
  try {
    const run = readState(config, (state) => lastRun(state, job));
    if (run && run.finished_at === null) {
      return [`The ${job} that began at ${run.started_at} UTC left no result: it was killed, or the disk is full.`];
    }
    if (!run || run.exit_code === Exit.done || run.exit_code === Exit.attention) {
      return [`The ${job} left no record: it could not start, or the disk that holds ${config.state_dir} is full.`];
    }
    return [
      `The ${job} that began at ${run.started_at} UTC ended with exit code ${run.exit_code}.`,
      ...(run.summary ?? "").split("\n").filter(Boolean).slice(-RECORD_LINES),
    ];
  } catch (error) {
    const { message, next } = explain(error, "read the run's record");
    return [`${message} ${next}`];
  }
}

export async function sendTestMail(config: Config): Promise<void> {
  if (!config.digest.to) throw usageError("there is nobody to send a test mail to.", "Set `to` under [digest].");
  await sendLetter(config, {
    subject: `${hostName()}: memtend test mail`,
    lead: "Mail works. Digests and alerts will come this way.",
    problems: [],
    sections: [],
    footer: [`To see the next digest now: ${pastedCommand(config, undefined, ["digest", "--dry-run"])}`],
  });
}
