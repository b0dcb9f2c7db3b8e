import type { Commands } from "../command.js";
import { connectCommand } from "./connect.js";
import { mcpCommand } from "./mcp.js";

export const agentsCommands: Commands = [mcpCommand, connectCommand];
