import * as v from "valibot";
import { age, defaulted, duration, heartbeat, path, schedule, setting } from "../values.js";

export const pruneSection = (folder: string) =>
  v.strictObject({
    schedule: schedule("daily"),
    history: defaulted(age, "180d", "How long a replaced fact is kept, counted from its replacement."),
    trash: defaulted(age, "14d", "How long a removed fact waits in the trash."),
    lock_timeout: defaulted(duration, "5s", "How long any command waits for the store's write lock."),
    time_limit: defaulted(duration, "10m", "When a prune stops; the next one carries on."),
    extra_sql: setting(path(folder), "A file of your own SQL, run after the rules. What it deletes goes to the trash."),
    heartbeat,
  });
