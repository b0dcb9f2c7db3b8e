import type { Commands } from "../command.js";

export const eraseCommands: Commands = [];
