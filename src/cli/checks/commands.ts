import type { Commands } from "../command.js";
import { checkCommand } from "./check.js";
import { unwatchCommand, watchCommand, watchesCommand } from "./watch.js";

export const checksCommands: Commands = [checkCommand, watchCommand, watchesCommand, unwatchCommand];
