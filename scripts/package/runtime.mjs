// The Node that the package carries, and better-sqlite3's addon compiled for it.
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { cached } from "../cache.mjs";

const root = join(import.meta.dirname, "../..");
const major = /^node_major=(\d+)$/m.exec(readFileSync(join(root, "install.sh"), "utf8"))[1];
const loudly = { stdio: ["ignore", 2, 2] };

/** The folder that holds bin/node and include/node: the one named, else one of the line that install.sh pins. */
export async function findRuntime(named) {
  if (named) {
    if (["bin/node", "include/node/node.h"].every((file) => existsSync(join(named, file)))) return resolve(named);
    throw new Error(`${named} lacks bin/node or include/node. Name the folder of an unpacked Node build.`);
  }
  if (process.versions.node.startsWith(`${major}.`)) return dirname(dirname(process.execPath));
  // Keyed by the month, so that a new package carries that line's security fixes.
  return cached(`node-${major}-${new Date().toISOString().slice(0, 7)}`, async (folder) => {
    if (spawnSync("micromamba", ["--version"]).status !== 0) return unpackOfficial(folder);
    execFileSync(
      "micromamba",
      ["create", "-qy", "-p", `${folder}/env`, "-c", "conda-forge", `nodejs=${major}`],
      loudly,
    );
  }).then((folder) => (existsSync(`${folder}/env`) ? `${folder}/env` : folder));
}

async function unpackOfficial(folder) {
  const base = `${process.env.MEMTEND_NODE_MIRROR ?? "https://nodejs.org/dist"}/latest-v${major}.x`;
  const get = async (name) => {
    const response = await fetch(`${base}/${name}`);
    if (!response.ok) throw new Error(`${response.url}: HTTP ${response.status}. Name a Node build with --runtime.`);
    return Buffer.from(await response.arrayBuffer());
  };
  const listed = new RegExp(`^(\\w{64})  (node-v[\\d.]+-linux-${process.arch}\\.tar\\.gz)$`, "m");
  const [, sum, name] = listed.exec(await get("SHASUMS256.txt"));
  const archive = await get(name);
  if (createHash("sha256").update(archive).digest("hex") !== sum) throw new Error(`${name} fails its checksum.`);
  execFileSync("tar", ["-xz", "--no-same-owner", "--strip-components=1", "-C", folder], { input: archive });
}

/** The addon's file for that runtime: the installed one if it loads there, else one compiled against its headers. */
export async function findAddon(runtime) {
  const node = join(runtime, "bin/node");
  const source = realpathSync(join(root, "node_modules/better-sqlite3"));
  const addon = "build/Release/better_sqlite3.node";
  if (spawnSync(node, ["-e", "require(process.argv[1])", join(source, addon)]).status === 0) return join(source, addon);

  const { version } = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));
  const abi = execFileSync(node, ["-p", "process.versions.modules"], { encoding: "utf8" }).trim();
  const folder = await cached(`better-sqlite3-${version}-abi${abi}`, (target) => {
    console.error(`Compiling better-sqlite3 ${version} for ${node}...`);
    for (const part of ["binding.gyp", "package.json", "deps", "src"]) {
      cpSync(join(source, part), join(target, part), { recursive: true });
    }
    const gyp = [runtime, dirname(dirname(process.execPath))]
      .map((prefix) => join(prefix, "lib/node_modules/npm/node_modules/node-gyp/bin/node-gyp.js"))
      .find(existsSync);
    // node-gyp lets npm's own settings, which `npm run` exports, override its options.
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_config_/i.test(name)));
    const words = [gyp, "rebuild", "--release", "--silent", "--jobs=max", `--nodedir=${runtime}`];
    execFileSync(node, words, { cwd: target, env, stdio: "pipe", maxBuffer: Number.POSITIVE_INFINITY });
  });
  return join(folder, addon);
}

/** An official build has one LICENSE, which goes with it. conda keeps each package's in its cache. */
export function copyLicences(runtime, target) {
  const records = join(runtime, "conda-meta");
  for (const file of existsSync(records) ? readdirSync(records).filter((name) => name.endsWith(".json")) : []) {
    const { name, extracted_package_dir } = JSON.parse(readFileSync(join(records, file), "utf8"));
    const licences = join(extracted_package_dir, "info/licenses");
    if (existsSync(licences)) cpSync(licences, join(target, name), { recursive: true });
  }
}
