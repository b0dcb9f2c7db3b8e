import type { Commands } from "../command.js";

export const backupsCommands: Commands = [];
