import * as v from "valibot";
import { heartbeat, list, path, schedule, setting, text, url } from "../values.js";

export const digestSection = (folder: string) =>
  v.strictObject({
    schedule: schedule("07:00"),
    to: setting(list, "Who gets digests and alerts. With no `to`, each digest is saved under state_dir/digests."),
    from: setting(text, "The sender's address."),
    smtp: setting(url("smtp", "smtps"), "The mail server, as in smtp://me@mail.example.org:587."),
    smtp_password_file: setting(path(folder), "A file that holds the mail server's password."),
    heartbeat,
  });
