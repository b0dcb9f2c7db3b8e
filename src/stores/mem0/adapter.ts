import { usageError } from "../../base/errors.js";
import type { Kind } from "../adapter.js";

export const kind: Kind = {
  open(entry) {
    throw usageError(`store "${entry.name}" is of the kind mem0, which this build can't read.`, "Upgrade memtend.");
  },
};
