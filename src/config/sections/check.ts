import * as v from "valibot";
import { resolvePath } from "../../base/paths.js";
import { defaulted, duration, heartbeat, schedule, setting, splitList, text, url, value } from "../values.js";

export const checkSection = (folder: string) =>
  v.strictObject({
    schedule: schedule("daily"),
    roots: setting(
      value("a list of folders", (typed) => splitList(typed).map((root) => resolvePath(folder, root))),
      "The folders whose files a check may read, with commas between them.",
    ),
    heartbeat,
  });

export const probeSection = () =>
  v.pipe(
    v.strictObject({
      command: setting(text, "A shell command whose output is the evidence. It runs in the config file's folder."),
      url: setting(url("https", "http"), "A URL whose body is the evidence."),
      timeout: defaulted(duration, "10s", "How long the probe may take."),
    }),
    v.check(
      ({ command, url }) => (command === undefined) !== (url === undefined),
      "must have a `command` or a `url`, not both",
    ),
  );
