import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { packageFile } from "../package-file.js";
import { ADDON, copyDependencies } from "./dependencies.js";

const LAUNCHER = `#!/bin/sh
home=$(readlink -f -- "$0") && home=\${home%/bin/*}
export LD_LIBRARY_PATH="$home/runtime/system-lib\${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
exec "$home/runtime/bin/node" "$home/dist/memtend.cjs" "$@"
`;

/** Every system has these, and the commands that a job runs would be harmed by an old copy of one. */
const BASE_LIBRARY = /^lib(c|m|dl|rt|pthread|util|resolv|gcc_s|stdc\+\+|z|zstd|ssl|crypto|sqlite3)\.so/;

/** The migrations that a program knows. One with fewer can't use a store that another has migrated. */
export function formats(program: string): string {
  return ["store", "state"].map((folder) => readdirSync(join(program, "sql", folder))).join();
}

/**
 * Fills `target` with this program, its dependencies and a Node of its own, so that it needs nothing that an upgrade
 * could take away. `addon` is better-sqlite3's, compiled for that Node.
 */
export function assembleRelease(target: string, { node = process.execPath, addon = "" } = {}): void {
  const { files } = JSON.parse(readFileSync(packageFile("package.json"), "utf8")) as { files: string[] };
  for (const name of [...files, "package.json", "README.md", "LICENSE"]) copy(packageFile(name), join(target, name));
  const driver = join(target, "node_modules/better-sqlite3");
  const origins = copyDependencies(packageFile(), target);
  copy(addon || join(origins.get(driver) as string, ADDON), join(driver, ADDON));
  copyRuntime(realpathSync(node), join(target, "runtime"));
  mkdirSync(join(target, "bin"));
  writeFileSync(join(target, "bin/memtend"), LAUNCHER, { mode: 0o755 });
  // The jobs' user must be able to read it, whatever the umask was where it came from.
  execFileSync("chmod", ["-R", "u+w,go-w,a+rX", target]);
}

/** An official Node is one file. conda's finds its libraries beside it, and a distribution's among the system's. */
function copyRuntime(node: string, target: string): void {
  const prefix = dirname(dirname(node));
  copy(node, join(target, "bin/node"));
  for (const name of ["LICENSE", "licenses"]) copy(join(prefix, name), join(target, name));
  const linked = spawnSync("ldd", [node], { encoding: "utf8" }).stdout ?? "";
  for (const [, name = "", file = ""] of linked.matchAll(/^\s*([^\s/]+) => (\/.*) \(0x/gm)) {
    const own = !["/", "/usr"].includes(prefix) && normalize(dirname(file)) === join(prefix, "lib");
    if (own || !BASE_LIBRARY.test(name)) copy(file, join(target, own ? "lib" : "system-lib", name));
    if (own && name.startsWith("libcrypto")) unbind(join(target, "lib", name), prefix);
  }
}

/**
 * conda writes its folder into OpenSSL, which would go on loading a config from there, whoever owns that path on the
 * machine that runs the jobs. A name of the same length for /usr takes its place.
 */
function unbind(library: string, prefix: string): void {
  const old = Buffer.from(`${prefix}/`).toString("latin1");
  const bytes = readFileSync(library, "latin1").replaceAll(old, "/usr".padEnd(old.length, "/"));
  writeFileSync(library, bytes, "latin1");
}

function copy(from: string, to: string): void {
  if (existsSync(from)) cpSync(realpathSync(from), to, { recursive: true });
}
