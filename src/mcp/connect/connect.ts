import { accessSync, constants, existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { usageError } from "../../base/errors.js";
import { chooseStore, loadConfig, type Where } from "../../index.js";
import { type ClientName, claudeEdits, hookCommand, type Snippet, snippets } from "./clients.js";
import { program } from "./programs.js";
import { applyEdit } from "./settings-file.js";
import { notConnected, tryHook, tryServer } from "./trials.js";

export interface ConnectOptions extends Where {
  store?: string | undefined;
  write?: boolean | undefined;
  /** Starts nothing and writes nothing: the server would adopt a plain store. */
  dryRun?: boolean | undefined;
}

export interface Connection {
  client: ClientName;
  /** The server's tools, if it was tried. */
  tools?: string[];
  setup: Snippet[];
  /** With `write`: the files that had to change. */
  written?: string[];
}

/** Tries the commands that a client would run, and gives or writes its set-up. It stays the calling user. */
export async function connect(client: ClientName, options: ConnectOptions): Promise<Connection> {
  refuseMisuse(client, options);
  const config = loadConfig(options);
  const store = chooseStore(config, options.store);
  const where = [
    ...(config.file ? ["--config", config.file] : []),
    ...(options.db === undefined ? [] : ["--db", resolve(options.db)]),
    ...(options.store === undefined ? [] : ["--store", store.name]),
  ];
  const name = options.store === undefined ? "memtend" : `memtend-${store.name}`;
  const setUp = { name, server: program("mcp", where), hook: hookCommand(name, program("hook", where)) };
  const connection: Connection = { client, setup: snippets(client, setUp) };

  if (!options.dryRun) {
    // SQLite opens a file that it can't write without complaint, and the trial only reads.
    if (store.kind === "sqlite" && store.path)
      for (const path of [store.path, dirname(store.path)]) requireWritable(path);
    connection.tools = await tryServer(setUp.server);
    if (client === "claude-code") await tryHook(setUp.hook);
  }
  if (!options.write) return connection;
  const edits = claudeEdits(setUp).filter(({ text }) => text !== undefined);
  if (!options.dryRun) for (const edit of edits) await applyEdit(edit);
  return { ...connection, written: edits.map(({ file }) => file) };
}

function refuseMisuse(client: ClientName, { write }: ConnectOptions): void {
  if (write && client !== "claude-code") {
    throw usageError("--write is only for Claude Code.", `To print the set-up, run: memtend connect ${client}`);
  }
  if (process.getuid?.() === 0 && (process.env.SUDO_USER || "root") !== "root") {
    throw usageError(
      "under sudo, connect would try and set up root's client, not yours.",
      "Run it as the user who runs the client: without sudo, or with sudo -iu USER. If that is root, unset SUDO_USER.",
    );
  }
}

function requireWritable(path: string): void {
  try {
    if (existsSync(path)) accessSync(path, constants.W_OK);
  } catch {
    throw notConnected("the MCP server", `it could not write to ${path}.`);
  }
}
