import type { Commands } from "../command.js";

export const factsCommands: Commands = [];
