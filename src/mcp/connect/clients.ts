import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { shellLine } from "../../text/shell.js";
import type { Program } from "./programs.js";
import { type Edit, isObject, planEdit, type Settings } from "./settings-file.js";

export const clients = ["claude-code", "cursor", "codex"] as const;
export type ClientName = (typeof clients)[number];

export interface SetUp {
  /** The server's name in the client. */
  name: string;
  server: Program;
  /** A shell command. */
  hook: string;
}

/** What belongs in one of the client's files. */
export interface Snippet {
  file: string;
  text: string;
}

const HOOK_EVENTS = ["SessionStart", "UserPromptSubmit"];
const HOOK_TIMEOUT_SECONDS = 10;

/** The comment at its end lets a later `connect` find the hook, wherever the program has moved meanwhile. */
export function hookCommand(name: string, { command, args }: Program): string {
  return `${shellLine([command, ...args])} # ${name}`;
}

function claudeFiles(): { servers: string; hooks: string } {
  const folder = process.env.CLAUDE_CONFIG_DIR && resolve(process.env.CLAUDE_CONFIG_DIR);
  return {
    servers: join(folder || homedir(), ".claude.json"),
    hooks: join(folder || join(homedir(), ".claude"), "settings.json"),
  };
}

function addServer(settings: Settings, { name, server }: SetUp): string | undefined {
  settings.mcpServers ??= {};
  if (!isObject(settings.mcpServers)) return "mcpServers";
  const earlier = settings.mcpServers[name];
  settings.mcpServers[name] = { ...(isObject(earlier) && earlier), type: "stdio", ...server };
}

function addHooks(settings: Settings, { name, hook }: SetUp): string | undefined {
  settings.hooks ??= {};
  if (!isObject(settings.hooks)) return "hooks";
  const isOurs = (entry: unknown): entry is Settings =>
    isObject(entry) &&
    (String(entry.command).endsWith(` # ${name}`) || (name === "memtend" && entry.command === "memtend hook"));
  for (const event of HOOK_EVENTS) {
    settings.hooks[event] ??= [];
    const groups: unknown = settings.hooks[event];
    if (!Array.isArray(groups)) return event;
    const earlier = groups.flatMap((group) => (isObject(group) ? group.hooks : [])).find(isOurs);
    if (earlier) earlier.command = hook;
    else groups.push({ hooks: [{ type: "command", command: hook, timeout: HOOK_TIMEOUT_SECONDS }] });
  }
}

export function snippets(client: ClientName, setUp: SetUp): Snippet[] {
  const json = (file: string, add: typeof addServer) => {
    const settings = {};
    add(settings, setUp);
    return { file, text: JSON.stringify(settings, null, 2) };
  };
  if (client === "claude-code") return [json(claudeFiles().servers, addServer), json(claudeFiles().hooks, addHooks)];
  if (client === "cursor") return [json(join(homedir(), ".cursor/mcp.json"), addServer)];
  // A JSON string is also a TOML string.
  const { command, args } = setUp.server;
  const text = `[mcp_servers.${setUp.name}]\ncommand = ${JSON.stringify(command)}\nargs = [${args.map((arg) => JSON.stringify(arg)).join(", ")}]`;
  return [{ file: join(process.env.CODEX_HOME || join(homedir(), ".codex"), "config.toml"), text }];
}

/** Claude Code's two files with the set-up merged in. Both are read before either is written. */
export function claudeEdits(setUp: SetUp): Edit[] {
  const { servers, hooks } = claudeFiles();
  return [
    planEdit(servers, (settings) => addServer(settings, setUp)),
    planEdit(hooks, (settings) => addHooks(settings, setUp)),
  ];
}
