import type { Commands } from "../command.js";
import { applyCommand } from "./apply.js";
import { discoverCommand } from "./discover.js";
import { importCommand } from "./import.js";
import { inspectCommand } from "./inspect.js";

export const storesCommands: Commands = [discoverCommand, inspectCommand, importCommand, applyCommand];
