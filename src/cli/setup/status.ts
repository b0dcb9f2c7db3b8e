import { Exit } from "../../base/errors.js";
import { parseStamp } from "../../base/time.js";
import { type Status, status } from "../../index.js";
import { counted, figure, span } from "../../text/figures.js";
import { shown } from "../../text/shown.js";
import { command, configOf, print } from "../command.js";

export const statusCommand = command({
  usage: "status",
  about: "Show the stores, each job's last and next run, and the last backup",
  options: (yargs) => yargs,
  async run(args) {
    const result = await status(configOf(args), { store: args.store });
    print(args, result, () => describe(result).map(shown));
    return result.ok ? Exit.done : Exit.attention;
  },
});

function describe({ alerts, problems, config, stores, jobs, backup }: Status): string[] {
  const row = (label: string, text: string) => `${label.padEnd(9)}${text}`;
  const timed = jobs.some((job) => job.next_run);
  return [
    ...alerts.map((alert) => row("ALERT", alert)),
    ...problems.map((problem) => row("PROBLEM", problem)),
    ...(alerts.length + problems.length > 0 ? [""] : []),
    row(
      "Config",
      config.file ? `${config.file} (from ${config.origin})` : `none (--db); state is in ${config.state_dir}`,
    ),
    ...stores.flatMap(({ store, kind, path, facts, notes }) => [
      row("Store", `${store} (${kind}, ${path})`),
      ...[facts ? describeFacts(facts) : "It can't be read.", ...notes].map((line) => row("", line)),
    ]),
    row(
      "Backups",
      backup.age_ms === null
        ? "none yet"
        : `the last verified one is ${span(backup.age_ms)} old; ${figure(backup.count)} in ${backup.dir}`,
    ),
    "",
    row("Job", `${"Result".padEnd(25)}${"Last run".padEnd(18)}Next run`),
    ...jobs.map(({ job, result, overdue, last_run, next_run }) =>
      row(
        job,
        `${(overdue ? `${result}, overdue` : result).padEnd(25)}${relative(last_run).padEnd(18)}${next_run ? `${next_run.slice(0, 16)} UTC, ${relative(next_run)}` : timed ? "-" : "no timer"}`,
      ),
    ),
  ];
}

function describeFacts({
  total,
  live,
  held,
  expired,
  replaced,
  trash,
}: NonNullable<Status["stores"][number]["facts"]>): string {
  return `${figure(live)} live of ${counted(total, "row")}: ${figure(held)} held, ${figure(expired)} expired, ${figure(replaced)} replaced; ${figure(trash)} in the trash`;
}

function relative(at: string | null): string {
  if (at === null) return "-";
  const ahead = parseStamp(at) - Date.now();
  return ahead > 0 ? `in ${span(ahead)}` : `${span(-ahead)} ago`;
}
