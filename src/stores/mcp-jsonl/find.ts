import { closeSync, existsSync, openSync, readdirSync, readFileSync, readSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Found, Places } from "../adapter.js";

const SERVER = "node_modules/@modelcontextprotocol/server-memory/dist";
const FILE_NAMES = ["memory.jsonl", "memory.json"];

/** The first bytes of a file, as text. */
function headOf(path: string): string {
  const file = openSync(path, "r");
  try {
    const buffer = Buffer.alloc(64 * 1024);
    return buffer.toString("utf8", 0, readSync(file, buffer));
  } finally {
    closeSync(file);
  }
}

export function recogniseGraph(path: string): Found | undefined {
  const isGraph = statSync(path).isFile() && /^\uFEFF?\s*\{.*"type"\s*:\s*"(entity|relation)"/m.test(headOf(path));
  return isGraph ? { name: "mcp-memory", keys: { path } } : undefined;
}

export function discoverGraphs({ home, cwd, root, env }: Places): Found[] {
  const settings = env.XDG_CONFIG_HOME || join(home, ".config");
  const configs = [
    ...[
      ".claude.json",
      ".cursor/mcp.json",
      ".codex/config.toml",
      ".gemini/settings.json",
      ".codeium/windsurf/mcp_config.json",
    ].map((file) => join(home, file)),
    ...[settings, join(home, "Library/Application Support")].flatMap((folder) => [
      join(folder, "Claude/claude_desktop_config.json"),
      join(folder, "Code/User/mcp.json"),
    ]),
    ...[".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json"].map((file) => join(cwd, file)),
  ];
  const named = [env.MEMORY_FILE_PATH ?? "", ...configs.flatMap(namedFiles)].map((path) =>
    path.replace(/^~(?=\/)/, () => home),
  );

  // Unless it is given an absolute path, the server keeps the file beside its own code.
  const npx = join(env.npm_config_cache || join(home, ".npm"), "_npx");
  const installs = [
    ...attempt(() => readdirSync(npx)).map((folder) => join(npx, folder)),
    ...[cwd, join(root, "usr/lib"), join(root, "usr/local/lib")],
  ];
  const relative = [...FILE_NAMES, ...named.filter((path) => path && !isAbsolute(path))];
  const text =
    "It lies inside the server's npm package, so an upgrade or a cleared cache deletes it. Move it, and set MEMORY_FILE_PATH.";
  const found = (path: string): Found => ({ name: "mcp-memory", keys: { path } });
  return [
    ...named.filter((path) => isAbsolute(path)).map(found),
    ...installs
      .flatMap((folder) => relative.map((file) => join(folder, SERVER, file)))
      .map((path) => ({ ...found(path), risks: [{ topic: "in-package", text }] })),
    ...FILE_NAMES.flatMap((file) => attempt(() => [recogniseGraph(join(root, "srv/agent", file)) ?? []].flat())),
  ].filter(({ keys }) => existsSync(keys.path));
}

/** Clients spell their configs in JSON, JSON with comments, or TOML. The variable looks the same in each. */
function namedFiles(config: string): string[] {
  return attempt(() => [
    ...readFileSync(config, "utf8").matchAll(/MEMORY_FILE_PATH["']?\s*[:=]\s*("(?:[^"\\\n]|\\.)*"|'[^'\n]*')/g),
  ]).flatMap(([, quoted = ""]) =>
    attempt(() => [quoted.startsWith("'") ? quoted.slice(1, -1) : (JSON.parse(quoted) as string)]),
  );
}

/** Most of these places don't exist, and some belong to other users. */
function attempt<T>(look: () => T[]): T[] {
  try {
    return look();
  } catch {
    return [];
  }
}
