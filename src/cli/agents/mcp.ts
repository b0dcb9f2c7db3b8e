import { serve } from "../../mcp/serve.js";
import { command, configOf } from "../command.js";

export const mcpCommand = command({
  usage: "mcp",
  about: "Serve the store to an agent, by MCP on stdin and stdout",
  options: (yargs) => yargs,
  async run(args) {
    await serve(configOf(args), args.store);
    return undefined;
  },
});
