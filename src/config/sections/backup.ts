import * as v from "valibot";
import { count, defaulted, duration, heartbeat, path, schedule, setting, text } from "../values.js";

export const backupSection = (folder: string) =>
  v.strictObject({
    schedule: schedule("daily"),
    dir: setting(path(folder), "The folder that holds the backups."),
    keep_recent: defaulted(count, "24", "How many backups of the last 20 hours stay, such as those taken by hand."),
    keep_daily: defaulted(count, "7", "How many days keep their newest backup."),
    keep_weekly: defaulted(count, "4", "How many weeks keep their newest backup."),
    keep_monthly: defaulted(count, "6", "How many months keep their newest backup."),
    after: setting(
      text,
      "A shell command that copies each new backup off-site. The folder is $1; without that, it is the last argument.",
    ),
    env_file: setting(path(folder), "A file of NAME=value lines for `after` and `snapshot`, such as their passwords."),
    time_limit: defaulted(duration, "1h", "When an `after` or `snapshot` command is stopped, and counts as failed."),
    heartbeat,
  });
