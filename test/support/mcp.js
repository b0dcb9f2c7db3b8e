import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished } from "vitest";
import { root } from "./site.js";

/** The SDK's client, connected to the built server. `heard` collects every answer. */
export async function connectClient(site, server) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [join(root, "dist/memtend.cjs"), "mcp", "--config", site.config],
    env: { HOME: site.dir },
    stderr: "ignore",
    ...server,
  });
  const client = new Client({ name: "test client", version: "1" });
  await client.connect(transport);
  onTestFinished(() => client.close());
  // With the list in hand, the client checks each answer against its tool's output schema.
  const { tools } = await client.listTools();
  const heard = [];
  const send = async (name, input, isError) => {
    const answer = await client.callTool({ name, arguments: input });
    heard.push(JSON.stringify(answer));
    expect(answer.isError, answer.content[0].text).toBe(isError);
    return answer;
  };
  return {
    client,
    tools,
    heard,
    call: async (name, input = {}) => (await send(name, input, undefined)).structuredContent,
    /** The text of a call that must fail. */
    refused: async (name, input) => (await send(name, input, true)).content[0].text,
  };
}
