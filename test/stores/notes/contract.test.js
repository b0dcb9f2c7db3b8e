import { renameSync } from "node:fs";
import { join } from "node:path";
import { storeContract } from "../contract.js";

storeContract("notes", {
  create({ dir, write, read }) {
    const file = "notes/MEMORY.md";
    const change = (edit) => write(file, edit(read(file)));
    write(file, "# Work\n\n");
    return {
      keys: "kind = notes\npath = notes",
      add: (text) => change((content) => `${content}- ${text}\n`),
      edit: (old, text) => change((content) => content.replace(old, text)),
      remove: (text) => change((content) => content.replace(`- ${text}\n`, "")),
      texts: () => [...read(file).matchAll(/^- (.*?)(?: \(\w+ \d.*\))?$/gm)].map(([, text]) => text),
      cutOff() {
        renameSync(join(dir, "notes"), join(dir, "away"));
        return () => renameSync(join(dir, "away"), join(dir, "notes"));
      },
    };
  },
});
