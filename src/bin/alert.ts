import { parseArgs } from "node:util";
import { explain, usageError } from "../base/errors.js";
import { loadConfig } from "../config/load.js";
import { mailOnlyConfig } from "../config/mail-only.js";
import { findConfig } from "../config/places.js";
import type { Config } from "../config/schema.js";
import { alert, sendTestMail } from "../index.js";
import { logToStderr, main } from "../process/output.js";
import { dropToOwner } from "../process/owner.js";

main(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { config: { type: "string" }, test: { type: "boolean" } },
  });
  const [unit] = positionals;
  if (!values.test && !unit) throw usageError("no unit was named.", "Run: alert.cjs --config FILE (UNIT | --test)");

  let config: Config;
  let configFault: string | undefined;
  try {
    config = loadConfig(values);
  } catch (error) {
    const found = findConfig(values.config);
    if (!found || values.test) throw error;
    const { message, next } = explain(error, "read the config");
    configFault = `${message} ${next}`;
    logToStderr("error", configFault);
    config = mailOnlyConfig(found.file);
  }
  dropToOwner(config);
  if (unit && !values.test) return alert(config, unit, logToStderr, configFault);
  await sendTestMail(config);
  logToStderr("info", "sent a test mail");
  return undefined;
});
