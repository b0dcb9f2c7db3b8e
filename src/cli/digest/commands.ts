import type { Commands } from "../command.js";

export const digestCommands: Commands = [];
