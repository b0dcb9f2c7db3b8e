import type { Commands } from "../command.js";
import { initCommand } from "./init.js";

export const setupCommands: Commands = [initCommand];
