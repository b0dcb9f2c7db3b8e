import type { Commands } from "../command.js";
import { runCommand } from "./run.js";

export const jobsCommands: Commands = [runCommand];
