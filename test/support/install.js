import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { createSite, inDays } from "./site.js";

/**
 * A plain store in a home of its own. Without the session's bus, `install --user` there can't reach the systemd of
 * whoever runs the tests, so it only writes files below that home.
 */
export function installSite() {
  const site = createSite();
  site.agent.insert({ id: "editor", fact: "Edits in Helix" });
  site.agent.insert({ id: "trip", fact: "In Lisbon this week", expires_at: inDays(-1) });
  const cleared = [
    "MEMTEND_CONFIG",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
  ];
  const env = { ...Object.fromEntries([...cleared, "SUDO_USER"].map((name) => [name, undefined])), HOME: site.dir };
  return {
    ...site,
    env,
    memtend: (...words) => site.memtend(...words, { env }),
    files: () => readdirSync(site.dir, { recursive: true }).filter((name) => statSync(join(site.dir, name)).isFile()),
  };
}
