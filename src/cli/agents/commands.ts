import type { Commands } from "../command.js";

export const agentsCommands: Commands = [];
