import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.js";
import { startRun } from "../../src/state/runs.js";
import { withState } from "../../src/state/state.js";
import { mailingSite } from "../support/digest.js";
import { root, run } from "../support/site.js";

test("an alert mails the failed run's record", async () => {
  const { smtp, configure, start } = await mailingSite();
  configure(`[store.lost]\npath = nowhere.db\n${smtp.ini}`);
  expect(await start("prune")).toExitWith(1);
  expect(await start("alert", ["memory-prune-backup.service"])).toExitWith(0);
  expect(smtp.lastMail().subject).toMatch(/: memory-prune-backup.service failed$/);
  expect(smtp.lastMail().text).toMatch(/exit code 1.*nowhere.db does not exist.*journalctl/s);
});

test("an alert says that a run was killed, and needs to write nothing", async () => {
  const { smtp, config } = await mailingSite();
  withState(loadConfig({ config }), (state) => startRun(state, "backup"));
  const line = [process.execPath, `${root}/dist/alert.cjs`, "--config", config, "memory-backup.service"];
  const env = { MONITOR_SERVICE_RESULT: "oom-kill", MONITOR_EXIT_STATUS: "KILL" };
  expect(await run("sh", ["-c", 'ulimit -f 0; exec "$@"', "sh", ...line], { env })).toExitWith(0);
  expect(smtp.lastMail().text).toMatch(/oom-kill.*left no result: it was killed/s);
});

test("neither a damaged state nor a mistake in the config stops an alert", async () => {
  const { smtp, configure, start, write } = await mailingSite();
  write("state/state.db", "not a database, though long enough to be taken for one");
  expect(await start("alert", ["memory-prune.service"])).toExitWith(0);
  expect(smtp.lastMail().text).toContain("cannot use the state");
  configure(`[prune]\nhistroy = 9d\n${smtp.ini}`);
  expect(await start("alert", ["memory-prune.service"])).toExitWith(0);
  expect(smtp.lastMail().text).toContain("`histroy` under [prune] is unknown");
});

test("an alert that could not be sent leads the next digest, once", async () => {
  const { agent, smtp, start, digest } = await mailingSite();
  await smtp.stop();
  expect(await start("alert", ["memory-backup.service"])).toExitWith(1);
  await smtp.start();
  agent.insert({ source: "web:page" });
  const mail = await digest();
  expect(mail.subject).toContain("1 warning, 1 held");
  expect(mail.text.split("\n\n")[1]).toMatch(/^! .*memory-backup.service failed, and the alert was not sent/);
  expect(await digest()).toBeUndefined();
});
