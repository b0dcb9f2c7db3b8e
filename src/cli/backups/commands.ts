import type { Commands } from "../command.js";
import { backupCommand } from "./backup.js";
import { listCommand } from "./list.js";
import { restoreCommand } from "./restore.js";
import { verifyCommand } from "./verify.js";

export const backupsCommands: Commands = [backupCommand, listCommand, verifyCommand, restoreCommand];
