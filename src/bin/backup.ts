import { backup } from "../index.js";
import { timer } from "../process/timer.js";

timer(backup);
