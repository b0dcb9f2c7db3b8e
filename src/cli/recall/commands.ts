import type { Commands } from "../command.js";

export const recallCommands: Commands = [];
