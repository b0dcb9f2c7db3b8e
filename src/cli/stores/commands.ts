import type { Commands } from "../command.js";

export const storesCommands: Commands = [];
