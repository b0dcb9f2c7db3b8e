import type { Commands } from "../command.js";
import { hookCommand } from "./hook.js";
import { promptCommand, recallCommand } from "./recall.js";

export const recallCommands: Commands = [recallCommand, promptCommand, hookCommand];
