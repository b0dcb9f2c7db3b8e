import { Exit } from "../../base/errors.js";
import { DAY, parseStamp, stamp } from "../../base/time.js";
import type { Config } from "../../config/schema.js";
import { renderHtml } from "../../mail/html.js";
import type { Letter } from "../../mail/letter.js";
import { factsOf, saveLetter } from "../../mail/saved.js";
import { sendLetter } from "../../mail/send.js";
import { renderText } from "../../mail/text.js";
import { recordDigest } from "../../state/digests.js";
import { clearNotices, pendingNotices } from "../../state/notices.js";
import { getSetting, readState, setSetting, withState } from "../../state/state.js";
import { counted } from "../../text/figures.js";
import { type JobOptions, type JobResult, type Run, runJob } from "../job.js";
import { compose, noticesThatFit } from "./compose.js";
import { gather } from "./gather.js";
import { jobHealth } from "./health.js";

/** Short of seven days, so that a daily timer which fires a little early still makes it within the week. */
const WEEK = 6.5 * DAY;

export interface DigestReport {
  /** A quiet digest is not sent. */
  quiet: boolean;
  subject: string;
  text: string;
  html: string;
  /** Where it was saved, if there is no `to`. */
  file?: string;
}

interface Delivered {
  last?: string;
  weekly?: string;
  /** How the stores of other kinds stood. It is news only when it differs. */
  standing?: string[];
}

/** Tells the user of every change since the last digest that reached them. */
export function digest(config: Config, options: JobOptions = {}): Promise<JobResult<DigestReport>> {
  return runJob("digest", config, options, async (run) => {
    const {
      last,
      weekly,
      standing: known = [],
    } = readState(config, (state) => getSetting<Delivered>(state, "digest")) ?? {};
    // A date in the future was written by a wrong clock, and must not buy silence.
    const weekIsUp = !weekly || weekly > stamp() || Date.now() - parseStamp(weekly) > WEEK;

    const parts = await run.eachStore((store) => gather(run, store, weekIsUp));
    const notices = noticesThatFit(readState(config, pendingNotices));
    const health = jobHealth(config, weekIsUp, last);
    const letter = compose(config, { parts, failures: run.failures, notices, health, last });
    const standing = parts.flatMap((part) => part.standing);
    const news =
      standing.some((line) => !known.includes(line)) ||
      parts.some((part) => part.counts.size + part.evidence.count > 0) ||
      notices.length > 0 ||
      health.news;
    const quiet = !news && !weekIsUp && run.exitCode === Exit.done;
    const report = { quiet, subject: letter.subject, text: renderText(letter), html: renderHtml(letter) };

    if (quiet) run.log("info", "nothing has changed, so there is no digest today");
    if (quiet || run.dryRun) return report;

    const file = await deliver(run, letter);
    // Only now does anything count as told: after a crash it is told again.
    for (const part of parts) part.delivered();
    withState(config, (state) => {
      const whole = weekIsUp && (options.store === undefined || config.stores.length === 1);
      setSetting(state, "digest", { last: stamp(), weekly: whole ? stamp() : weekly, standing });
      clearNotices(state, notices);
    });
    return { ...report, ...(file && { file }) };
  });
}

async function deliver({ config, log }: Run, letter: Letter): Promise<string | undefined> {
  if (!config.digest.to) {
    const file = saveLetter(config, letter);
    log("info", `saved the digest "${letter.subject}" as ${file}`);
    return file;
  }
  await sendLetter(config, letter, () => withState(config, (state) => recordDigest(state, null, factsOf(letter))));
  log("info", `mailed the digest "${letter.subject}" to ${counted(config.digest.to.length, "recipient")}`);
  return undefined;
}
