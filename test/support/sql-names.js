import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./site.js";

/** Every name in memtend's own SQL: in the files, and in the statements that the source holds. */
export function namesInUse() {
  const read = (folder, extension) =>
    readdirSync(join(root, folder), { recursive: true })
      .filter((file) => file.endsWith(extension))
      .map((file) => readFileSync(join(root, folder, file), "utf8"))
      .join("\n");
  const inSource = read("src", ".ts").match(/`\s*(SELECT|WITH|INSERT|UPDATE|DELETE|CREATE) [^`]*`|"SELECT .*"/g);
  const names = `${read("sql", ".sql").replace(/--.*/g, "")} ${inSource}`.match(/\b[a-z][a-z_]*\b/g);
  const taken = /^(id|subject|fact|source|(created|confirmed|expires|last_used)_at|superseded_by|rowid)$/;
  return [...new Set(names)].filter((name) => !taken.test(name));
}
