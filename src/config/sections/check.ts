import * as v from "valibot";
import { heartbeat, resolvePath, schedule, setting, splitList, text, url, value } from "../values.js";

export const checkSection = (folder: string) =>
  v.strictObject({
    schedule: schedule("daily"),
    roots: setting(
      value("a list of folders", (typed) => splitList(typed).map((root) => resolvePath(folder, root))),
      "The folders whose files a check may read.",
    ),
    heartbeat,
  });

export const probeSection = () =>
  v.strictObject({
    command: setting(text, "A shell command whose output is the evidence."),
    url: setting(url("https", "http"), "A URL whose body is the evidence."),
  });
