import { backup } from "../jobs/backup/backup.js";
import { timer } from "../process/timer.js";

timer(backup);
