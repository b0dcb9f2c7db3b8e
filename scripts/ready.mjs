// Lets `npm start` and `npm test` work on a fresh clone: installs the dependencies if they are missing, then builds.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "..");
if (!existsSync(join(root, "node_modules/esbuild"))) {
  console.error("Installing dependencies (npm ci)...");
  execFileSync("npm", ["ci", "--include=dev"], { cwd: root, stdio: ["ignore", 2, 2] });
}
await import("./build.mjs");
