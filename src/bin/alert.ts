import { parseArgs } from "node:util";
import { usageError } from "../base/errors.js";
import { alert, configForAlert, loadConfig, sendTestMail } from "../index.js";
import { logToStderr, main } from "../process/output.js";
import { dropToOwner } from "../process/owner.js";

main(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { config: { type: "string" }, test: { type: "boolean" } },
  });
  const [unit] = positionals;
  if (!values.test && !unit) throw usageError("no unit was named.", "Run: alert.cjs --config FILE (UNIT | --test)");

  const { config, fault } = values.test ? { config: loadConfig(values) } : configForAlert(values.config);
  if (fault) logToStderr("error", fault);
  dropToOwner(config);
  if (unit && !values.test) return alert(config, unit, logToStderr, fault);
  await sendTestMail(config);
  logToStderr("info", "sent a test mail");
  return undefined;
});
