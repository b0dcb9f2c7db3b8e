import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { onTestFinished } from "vitest";
import { root } from "./site.js";

/** Starts the MCP reference server on a file. The function returned calls one of its tools. */
export async function startReferenceServer(path) {
  const client = new Client({ name: "test", version: "1" });
  const args = [join(root, "node_modules/@modelcontextprotocol/server-memory/dist/index.js")];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env: { MEMORY_FILE_PATH: path }, stderr: "ignore" }),
  );
  onTestFinished(() => client.close());
  return async (name, input = {}) => {
    const result = await client.callTool({ name, arguments: input });
    if (result.isError) throw new Error(result.content[0].text);
    return result.structuredContent;
  };
}
