export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

/** Day 0 is tomorrow, so that no file seems to have been written in the future. */
const start = (Math.floor(Date.now() / DAY) + 1) * DAY;

export const timeOf = (day, hour = 0) => start + day * DAY + hour * HOUR;
export const stamp = (time) => new Date(time).toISOString().slice(0, 19).replace("T", " ");

/** What goes wrong on which day. A shorter run has each kind of trouble too, in the same order. */
export function troubles(days) {
  const at = (share, length = 1) => Array.from({ length }, (_, index) => Math.floor(share * days) + index);
  const year = days > 200;
  return {
    outage: [...at(0.1, 3), ...(year ? at(0.62, 3) : [])],
    off: [...at(0.24, 3), ...(year ? at(0.78, 9) : [])],
    full: [...at(0.38), ...(year ? at(0.91) : [])],
    kill: [...at(0.44, 4), ...(year ? [0.05, 0.31, 0.54, 0.67, 0.95].flatMap((share) => at(share, 4)) : [])],
    jump: at(0.6),
    restore: at(0.74),
    erase: at(0.87),
  };
}
