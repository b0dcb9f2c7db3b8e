import { digest } from "../jobs/digest/digest.js";
import { timer } from "../process/timer.js";

timer(digest);
