// Bundles each file in src/bin on its own, so that a timer reads one file and only the code that it uses.
// They are CommonJS because Node starts such a file sooner than an ES module.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const root = join(import.meta.dirname, "..");
const { dependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** Loaded on every start, where finding them in node_modules would cost more than running them. */
const inlined = ["ini", "valibot", "parse-duration", "fastest-levenshtein", "yargs"];

const common = {
  absWorkingDir: root,
  bundle: true,
  platform: "node",
  target: "node20.19",
  outdir: "dist",
  logLevel: "warning",
  external: Object.keys(dependencies).filter((name) => !inlined.includes(name)),
};

await Promise.all([
  build({ ...common, entryPoints: ["src/index.ts"], format: "esm" }),
  build({
    ...common,
    entryPoints: readdirSync(join(root, "src/bin")).map((file) => `src/bin/${file}`),
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    alias: { "string-width": "./src/cli/help-width.ts" },
    // Only yargs reads import.meta.url, to find translations. It needs none for English.
    define: {
      "import.meta.dirname": "__dirname",
      "import.meta.filename": "__filename",
      "import.meta.url": '"file:///nonexistent/node_modules/yargs/lib/platform-shims/esm.mjs"',
    },
  }),
]);
