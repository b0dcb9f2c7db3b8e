import { digest } from "../index.js";
import { timer } from "../process/timer.js";

timer(digest);
