import * as v from "valibot";
import { count, defaulted, heartbeat, path, schedule, setting, text } from "../values.js";

export const backupSection = (folder: string) =>
  v.strictObject({
    schedule: schedule("daily"),
    dir: setting(path(folder), "The folder that holds the backups."),
    keep_daily: defaulted(count, "7", "How many days keep their newest backup."),
    keep_weekly: defaulted(count, "4", "How many weeks keep their newest backup."),
    keep_monthly: defaulted(count, "6", "How many months keep their newest backup."),
    after: setting(text, "A shell command that receives each new backup's folder, to copy it off-site."),
    env_file: setting(path(folder), "Environment variables for the `after` command."),
    heartbeat,
  });
