import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, extname, isAbsolute, join } from "node:path";
import { counted } from "../../text/figures.js";
import type { Finding, Found, Places } from "../adapter.js";
import { isNotesFile, listNotes } from "./files.js";
import type { Layout } from "./layout.js";

/** What Claude Code loads of a MEMORY.md. */
const LOADED = { lines: 200, bytes: 25_000 };

function folders(parent: string): string[] {
  try {
    return readdirSync(parent).sort();
  } catch {
    return [];
  }
}

/** The folders in which Claude Code has been started. */
function claudeProjects(home: string): string[] {
  try {
    return Object.keys(JSON.parse(readFileSync(join(home, ".claude.json"), "utf8")).projects).filter(isAbsolute);
  } catch {
    return [];
  }
}

export function discoverNotes({ home, cwd, root, env }: Places): Found[] {
  const claude = env.CLAUDE_CONFIG_DIR || join(home, ".claude");
  const openclaw = env.OPENCLAW_STATE_DIR || join(home, ".openclaw");
  const inProject = (name: string, folder: string): [string, string][] =>
    ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md", "MEMORY.md"].map((file) => [
      `${name}-${basename(file, ".md")}`,
      join(folder, file),
    ]);
  const candidates: [name: string, path: string][] = [
    ["claude", join(claude, "CLAUDE.md")],
    ["claude-rules", join(claude, "rules")],
    ...folders(join(claude, "projects")).map((project): [string, string] => [
      `claude-${project.split("-").at(-1)}`,
      join(claude, "projects", project, "memory"),
    ]),
    ["codex", join(env.CODEX_HOME || join(home, ".codex"), "AGENTS.md")],
    ...folders(openclaw)
      .filter((name) => name.startsWith("workspace"))
      .flatMap((workspace): [string, string][] => {
        const name = workspace.replace("workspace", "openclaw");
        return [...inProject(name, join(openclaw, workspace)), [`${name}-daily`, join(openclaw, workspace, "memory")]];
      }),
    ...inProject(basename(cwd), cwd),
    ...claudeProjects(home).flatMap((folder) => inProject(basename(folder), folder)),
    ...inProject("agent", join(root, "srv/agent")),
    ["agent-notes", join(root, "srv/agent/memory")],
  ];
  return candidates.flatMap(([name, path]) => {
    const found = existsSync(path) ? recogniseNotes(path) : undefined;
    return found ? [{ ...found, name }] : [];
  });
}

export function recogniseNotes(path: string): Found | undefined {
  const stats = statSync(path);
  const isNotes = stats.isDirectory() ? hasNotes(path) : stats.isFile() && isNotesFile(path);
  return isNotes ? { name: basename(path, extname(path)) || basename(dirname(path)), keys: { path } } : undefined;
}

/** A folder that can't be listed may have some, and reading it will say why it can't. */
function hasNotes(folder: string): boolean {
  try {
    return listNotes(folder).length > 0;
  } catch {
    return true;
  }
}

export function unloadedLines(layout: Layout): Finding[] {
  return layout
    .list()
    .filter((file) => basename(file) === "MEMORY.md")
    .flatMap((file) => {
      const lines = readFileSync(layout.pathOf(file), "latin1").split(/(?<=\n)/);
      let bytes = 0;
      const count = lines.filter((line, index) => {
        bytes += line.length;
        return (index >= LOADED.lines || bytes > LOADED.bytes) && line.trim() !== "";
      }).length;
      const text = `${layout.pathOf(file)} has ${counted(count, "line")} past the first 200 lines or 25 kB, which is all that Claude Code loads.`;
      return count > 0 ? [{ topic: "not-loaded", count, text }] : [];
    });
}
