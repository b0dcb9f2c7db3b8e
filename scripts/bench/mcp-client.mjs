import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { time } from "./measure.mjs";

/** Connects to a server over stdio. A call that fails ends the bench. */
export async function startServer([command, ...args], env) {
  const client = new Client({ name: "bench", version: "1" });
  const started = await time(() => client.connect(new StdioClientTransport({ command, args, env, stderr: "ignore" })));
  await client.listTools();
  const call = async (name, input) => {
    const answer = await client.callTool({ name, arguments: input });
    if (answer.isError) throw new Error(`${name} failed: ${answer.content[0].text}`);
    return answer.structuredContent;
  };
  return { call, started, close: () => client.close() };
}
