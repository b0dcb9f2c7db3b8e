import type { Commands } from "../command.js";

export const checksCommands: Commands = [];
