// Software emulation, so that nothing in the guest can touch the machine that runs the test.
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { cached } from "../cache.mjs";

const SUITE = "bookworm";
const PACKAGES =
  "systemd,systemd-sysv,udev,dbus,dbus-user-session,libpam-systemd,linux-image-cloud-amd64,sqlite3,python3," +
  "python3-aiosmtpd,sudo,libstdc++6,ca-certificates,iproute2,procps,tzdata";
const LONGEST_BOOT = 30 * 60_000;

/** The folder of a minimal Debian. */
export function baseSystem() {
  const key = createHash("sha256").update(PACKAGES).digest("hex").slice(0, 12);
  return cached(`${SUITE}-${key}`, (folder) => {
    console.log(`Fetching Debian ${SUITE} into ${folder}...`);
    const words = ["--variant=minbase", `--include=${PACKAGES}`, SUITE, folder];
    execFileSync("debootstrap", words, { stdio: ["ignore", "ignore", 2] });
  });
}

/** Boots the disk to run one of the guest's scripts. Yields the lines of its console until it has powered off. */
export function boot(base, disk, script, clock) {
  const bootFile = (prefix) =>
    join(
      base,
      "boot",
      readdirSync(join(base, "boot")).find((name) => name.startsWith(prefix)),
    );
  const options = {
    accel: "tcg",
    cpu: "Nehalem",
    smp: "2",
    m: "2048",
    nic: "none",
    display: "none",
    monitor: "none",
    serial: "stdio",
    rtc: `base=${clock.toISOString().slice(0, 19)}`,
    kernel: bootFile("vmlinuz-"),
    initrd: bootFile("initrd.img-"),
    drive: `file=${disk},format=raw,if=virtio,cache=unsafe`,
    append: `root=/dev/vda rw console=ttyS0 quiet loglevel=0 panic=-1 mitigations=off systemd.show_status=0 systemd.setenv=SCRIPT=${script}`,
  };
  const words = ["-no-reboot", ...Object.entries(options).flatMap(([name, value]) => [`-${name}`, value])];
  const guest = spawn("qemu-system-x86_64", words, { stdio: ["ignore", "pipe", 2], timeout: LONGEST_BOOT });
  return createInterface({ input: guest.stdout, crlfDelay: Number.POSITIVE_INFINITY });
}
