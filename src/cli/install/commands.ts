import type { Commands } from "../command.js";

export const installCommands: Commands = [];
