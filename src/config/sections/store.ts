import * as v from "valibot";
import { defaulted, flag, path, setting, value } from "../values.js";

const kinds = ["sqlite"] as const;

export const storeSection = (folder: string) =>
  v.strictObject({
    kind: defaulted(
      value(`one of ${kinds.join(", ")}`, (typed) => kinds.find((kind) => kind === typed.toLowerCase())),
      "sqlite",
      `The kind of store: ${kinds.join(", ")}.`,
    ),
    path: setting(path(folder), "The store's file or folder."),
    wal: defaulted(
      flag,
      "true",
      "Switch a SQLite store to WAL. Turn off if a container mounts the file without its folder.",
    ),
  });
