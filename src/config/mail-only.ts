import { readFileSync } from "node:fs";
import { parseConfig } from "./load.js";
import type { Config } from "./schema.js";

/** A config's mail settings alone, so that a mistake elsewhere in it, which stops every job, doesn't stop the alert. */
export function mailOnlyConfig(file: string): Config {
  const sections = readFileSync(file, "utf8").split(/^(?=[ \t\ufeff]*\[)/m);
  const mail = sections.filter((section) => /^\s*\[\s*digest\s*\]/i.test(section)).join("");
  const keys = mail.match(/^[ \t]*(?:to|from|smtp|smtp_password_file)[ \t]*=.*/gim) ?? [];
  const state = sections[0]?.match(/^[ \t\ufeff]*state_dir[ \t]*=.*/im) ?? [];
  return parseConfig([...state, "[digest]", ...keys].join("\n"), { file, origin: "--config" });
}
