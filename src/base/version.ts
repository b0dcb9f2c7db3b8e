import { readFileSync } from "node:fs";
import { join } from "node:path";
import { packageFile } from "../package-file.js";

export function packageVersion(program = packageFile()): string {
  return (JSON.parse(readFileSync(join(program, "package.json"), "utf8")) as { version: string }).version;
}
