import { readFileSync } from "node:fs";
import { explain } from "../base/errors.js";
import { loadConfig, parseConfig } from "./load.js";
import { findConfig } from "./places.js";
import type { Config } from "./schema.js";

/** A mistake in the config stops every job, and must not stop the alert: the mail settings are then read alone. */
export function configForAlert(file: string | undefined): { config: Config; fault?: string } {
  try {
    return { config: loadConfig({ config: file }) };
  } catch (error) {
    const found = findConfig(file);
    if (!found) throw error;
    const { message, next } = explain(error, "read the config");
    return { config: mailOnlyConfig(found.file), fault: `${message} ${next}` };
  }
}

function mailOnlyConfig(file: string): Config {
  const sections = readFileSync(file, "utf8").split(/^(?=[ \t\ufeff]*\[)/m);
  const mail = sections.filter((section) => /^\s*\[\s*digest\s*\]/i.test(section)).join("");
  const keys = mail.match(/^[ \t]*(?:to|from|smtp|smtp_password_file)[ \t]*=.*/gim) ?? [];
  const state = sections[0]?.match(/^[ \t\ufeff]*state_dir[ \t]*=.*/im) ?? [];
  return parseConfig([...state, "[digest]", ...keys].join("\n"), { file, origin: "--config" });
}
