import { check } from "../index.js";
import { timer } from "../process/timer.js";

timer(check);
