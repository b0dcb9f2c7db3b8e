import { prune } from "../index.js";
import { timer } from "../process/timer.js";

timer(prune);
