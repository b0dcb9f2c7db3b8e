import type { Commands } from "../command.js";

export const reviewCommands: Commands = [];
