import { agentsCommands } from "./agents/commands.js";
import { backupsCommands } from "./backups/commands.js";
import { checksCommands } from "./checks/commands.js";
import { digestCommands } from "./digest/commands.js";
import { eraseCommands } from "./erase/commands.js";
import { factsCommands } from "./facts/commands.js";
import { installCommands } from "./install/commands.js";
import { jobsCommands } from "./jobs/commands.js";
import { recallCommands } from "./recall/commands.js";
import { reviewCommands } from "./review/commands.js";
import { setupCommands } from "./setup/commands.js";
import { storesCommands } from "./stores/commands.js";

/** In the order of `--help`. */
export const commands = [
  ...setupCommands,
  ...installCommands,
  ...jobsCommands,
  ...digestCommands,
  ...factsCommands,
  ...reviewCommands,
  ...checksCommands,
  ...recallCommands,
  ...agentsCommands,
  ...backupsCommands,
  ...eraseCommands,
  ...storesCommands,
];
