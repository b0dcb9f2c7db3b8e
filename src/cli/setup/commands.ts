import type { Commands } from "../command.js";
import { doctorCommand } from "./doctor.js";
import { initCommand } from "./init.js";
import { statusCommand } from "./status.js";

export const setupCommands: Commands = [initCommand, statusCommand, doctorCommand];
