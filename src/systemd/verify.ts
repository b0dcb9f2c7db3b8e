import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ask } from "./systemctl.js";

/**
 * What `systemd-analyze verify` has to say about these units. It exits 0 on a directive that it ignores, so its
 * output counts, less what concerns the machine's other units and the program that is not in place yet.
 */
export function unitComplaints(units: Map<string, string>): string[] {
  const folder = mkdtempSync(join(tmpdir(), "memtend-units-"));
  try {
    for (const [name, text] of units) writeFileSync(join(folder, name), text, { mode: 0o644 });
    const files = [...units.keys()].map((name) => join(folder, name));
    const { stdout, stderr } = ask("systemd-analyze", { scope: "system" }, ["verify", "--man=no", ...files]);
    const lines = `${stdout}\n${stderr}`
      .replaceAll(`${folder}/`, "")
      .split("\n")
      .filter(
        (line) => /^(Unit )?memory-/.test(line) && !/is not executable: No such file|Special user nobody/.test(line),
      );
    return [...new Set(lines)];
  } finally {
    rmSync(folder, { recursive: true });
  }
}
