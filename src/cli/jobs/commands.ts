import { prune } from "../../index.js";
import { figure } from "../../text/figures.js";
import type { Commands } from "../command.js";
import { jobCommand } from "../job-command.js";
import { runCommand } from "./run.js";

const pruneCommand = jobCommand("prune", "Move expired facts and old history to the trash", prune, (reports, dryRun) =>
  reports.flatMap(({ store, facts, expired, history }) => {
    if (!facts || !dryRun) return [];
    const rest = expired + history - facts.length;
    const rows = facts.map(({ id, subject, fact, reason }) => `${store}  ${id}  ${reason}  ${subject}: ${fact}`);
    return rest > 0 ? [...rows, `${store}  and ${figure(rest)} more`] : rows;
  }),
);

export const jobsCommands: Commands = [runCommand, pruneCommand];
