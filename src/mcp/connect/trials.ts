import { MemtendError, messageOf } from "../../base/errors.js";
import { SECOND } from "../../base/time.js";
import { packageVersion } from "../../base/version.js";
import type { Program } from "./programs.js";

/** A first start may adopt a large store and build its index. */
const PATIENCE = 300 * SECOND;

export function notConnected(what: string, cause: string): MemtendError {
  return new MemtendError(
    `${what} does not work for this user: ${cause
      .trim()
      .replace(/^memtend: /, "")
      .replace(/\s+/g, " ")}`,
    "Nothing was set up. The client, and connect, must run as a user who can write the store and its state.",
  );
}

/** Starts the server as a client would, with a bare environment, and reads through it. Returns its tools. */
export async function tryServer(server: Program): Promise<string[]> {
  const [{ Client }, { StdioClientTransport }] = await Promise.all([
    import("@modelcontextprotocol/sdk/client/index.js"),
    import("@modelcontextprotocol/sdk/client/stdio.js"),
  ]);
  const transport = new StdioClientTransport({ ...server, cwd: "/", stderr: "pipe" });
  let complaint = "";
  transport.stderr?.on("data", (text) => {
    complaint += text;
  });
  const client = new Client({ name: "memtend-connect", version: packageVersion() });
  const tools = async () => {
    await client.connect(transport, { timeout: PATIENCE });
    // The queue, unlike recall, records no use.
    const answer = await client.callTool({ name: "review_queue", arguments: { limit: 1 } }, undefined, {
      timeout: PATIENCE,
    });
    if (answer.isError) throw new Error("it could not read the store.");
    return (await client.listTools()).tools.map(({ name }) => name);
  };
  return tools()
    .finally(() => client.close())
    .catch((error) => Promise.reject(notConnected("the MCP server", complaint || messageOf(error))));
}

/** Runs the hook's shell command on a prompt that matches nothing. It exits 0 whatever happens, so stderr decides. */
export async function tryHook(command: string): Promise<void> {
  const { spawnSync } = await import("node:child_process");
  const input = JSON.stringify({ hook_event_name: "UserPromptSubmit", prompt: "memtendconnecttrial" });
  const { status, stderr, error } = spawnSync("/bin/sh", ["-c", command], {
    input,
    cwd: "/",
    env: { HOME: process.env.HOME, PATH: process.env.PATH },
    encoding: "utf8",
    timeout: PATIENCE,
  });
  if (status !== 0 || stderr !== "")
    throw notConnected("the hook", stderr || messageOf(error ?? `it exited with ${status}.`));
}
