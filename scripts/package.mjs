// Builds release/memtend-VERSION-linux-ARCH.tar.gz, which installs offline on a machine without Node.
//   npm run package -- [--runtime DIR] [--out DIR]
// The runtime (or MEMTEND_RUNTIME) is the folder of an unpacked Node build. Without one, it is the line that
// install.sh pins: the running Node, else conda-forge's if micromamba is there, else the official build.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { assembleRelease } from "../dist/index.js";
import { copyLicences, findAddon, findRuntime } from "./package/runtime.mjs";

const root = join(import.meta.dirname, "..");
const { values } = parseArgs({ options: { runtime: { type: "string" }, out: { type: "string" } } });
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const name = `memtend-${version}-linux-${process.arch}`;
const tarball = resolve(values.out ?? join(root, "release"), `${name}.tar.gz`);

const runtime = await findRuntime(values.runtime ?? process.env.MEMTEND_RUNTIME);
const addon = await findAddon(runtime);
const scratch = mkdtempSync(join(tmpdir(), "memtend-package-"));
try {
  const release = join(scratch, name);
  assembleRelease(release, { node: join(runtime, "bin/node"), addon });
  copyLicences(runtime, join(release, "runtime/licenses"));
  execFileSync(join(release, "bin/memtend"), ["init", "--db", join(scratch, "trial.db")], { env: { HOME: scratch } });
  mkdirSync(join(tarball, ".."), { recursive: true });
  execFileSync("tar", [
    "-czf",
    tarball,
    "--sort=name",
    "--owner=0",
    "--group=0",
    "--numeric-owner",
    "-C",
    scratch,
    name,
  ]);
} finally {
  rmSync(scratch, { recursive: true });
}
const sum = createHash("sha256").update(readFileSync(tarball)).digest("hex");
writeFileSync(`${tarball}.sha256`, `${sum}  ${name}.tar.gz\n`);
console.log(tarball);
