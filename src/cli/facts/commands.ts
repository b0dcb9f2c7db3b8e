import type { Commands } from "../command.js";
import { confirmCommand, expireCommand, revertCommand } from "./correct.js";
import { forgetCommand, undoCommand } from "./forget.js";
import { exportCommand, historyCommand, listCommand } from "./read.js";
import { addCommand, replaceCommand } from "./write.js";

export const factsCommands: Commands = [
  addCommand,
  replaceCommand,
  confirmCommand,
  expireCommand,
  revertCommand,
  forgetCommand,
  undoCommand,
  historyCommand,
  listCommand,
  exportCommand,
];
