import type { Commands } from "../command.js";
import { installCommand } from "./install.js";
import { uninstallCommand } from "./uninstall.js";

export const installCommands: Commands = [installCommand, uninstallCommand];
