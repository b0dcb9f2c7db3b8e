// Installs the release package under real systemd, in a QEMU guest that has no Node and no network.
// Needs root (for debootstrap), and the Debian packages debootstrap, qemu-system-x86 and e2fsprogs.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { baseSystem, boot } from "./machine.mjs";

const here = import.meta.dirname;
const DAY = 86_400_000;

const base = await baseSystem();
// Beside the base system, so that its files can be linked instead of copied.
const scratch = mkdtempSync(`${base}-run-`);
const results = [];
try {
  const root = join(scratch, "root");
  const tests = join(root, "usr/local/lib/vm");
  execFileSync("cp", ["-al", base, root]);
  cpSync(join(here, "guest"), tests, { recursive: true });
  cpSync(join(here, "../../sql/plain.sql"), join(tests, "plain.sql"));
  const packing = [join(here, "../package.mjs"), "--out", scratch];
  const tarball = execFileSync(process.execPath, packing, { encoding: "utf8", stdio: ["ignore", "pipe", 2] }).trim();
  mkdirSync(join(root, "root/release"));
  execFileSync("tar", ["-xzf", tarball, "--strip-components=1", "-C", join(root, "root/release")]);

  const units = join(root, "etc/systemd/system");
  symlinkSync("/usr/local/lib/vm/vm-test.service", join(units, "vm-test.service"));
  symlinkSync("/usr/local/lib/vm/vm-mail.service", join(units, "vm-mail.service"));
  symlinkSync("/usr/local/lib/vm/vm-agent.service", join(units, "vm-agent.service"));
  for (const unit of ["vm-test.service", "vm-mail.service"]) {
    symlinkSync(`../${unit}`, join(units, "multi-user.target.wants", unit));
  }
  symlinkSync("/dev/null", join(units, "serial-getty@ttyS0.service"));
  for (const [file, text] of Object.entries({ hosts: "127.0.0.1 localhost vps1\n", hostname: "vps1\n" })) {
    rmSync(join(root, "etc", file), { force: true });
    writeFileSync(join(root, "etc", file), text);
  }
  const disk = join(scratch, "disk.img");
  execFileSync("mke2fs", ["-q", "-t", "ext4", "-d", root, disk, "4G"]);

  // The guest's own clock starts at a fixed hour, so that no timer fires unasked.
  const noon = Math.floor(Date.now() / DAY) * DAY + DAY / 2;
  for (const [script, clock] of Object.entries({ "first-boot": noon, "second-boot": noon + 4 * DAY })) {
    let finished = false;
    for await (const line of boot(base, disk, script, new Date(clock))) {
      if (line === "finished") finished = true;
      else console.log(line);
      if (/^(pass|FAIL) /.test(line)) results.push(line.startsWith("pass"));
    }
    if (finished) continue;
    console.log(`FAIL ${script} runs to its end`);
    results.push(false);
    break;
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
const passed = results.filter(Boolean).length;
console.log(`${passed} passed, ${results.length - passed} failed`);
process.exitCode = passed === results.length ? 0 : 1;
