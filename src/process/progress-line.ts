import { writeSync } from "node:fs";

/** The line that shows progress. Two threads share it, so its state is in shared memory. */
export class ProgressLine {
  readonly memory: SharedArrayBuffer;
  readonly #cells: Int32Array;

  constructor(memory = new SharedArrayBuffer(16)) {
    this.memory = memory;
    this.#cells = new Int32Array(memory);
  }

  /** Counts the times that the terminal was used for something else. */
  get interruptions(): number {
    return Atomics.load(this.#cells, Cell.interruptions);
  }

  /** Draws, unless the terminal is in other use or has been since `interruptions` was read. */
  draw(text: string, interruptions: number): void {
    this.#locked(() => {
      if (this.#cells[Cell.users] !== 0 || this.interruptions !== interruptions) return;
      writeSync(2, `\r${text}\x1b[K\r`);
      this.#cells[Cell.drawn] = 1;
    });
  }

  /** Clears the line, and keeps it away until as many calls of {@link giveBack}. */
  takeAway(): void {
    this.#locked(() => {
      Atomics.add(this.#cells, Cell.users, 1);
      if (Atomics.exchange(this.#cells, Cell.drawn, 0)) writeSync(2, "\x1b[K");
    });
  }

  giveBack(): void {
    Atomics.add(this.#cells, Cell.interruptions, 1);
    Atomics.sub(this.#cells, Cell.users, 1);
  }

  #locked(work: () => void): void {
    while (Atomics.compareExchange(this.#cells, Cell.lock, 0, 1) !== 0) Atomics.wait(this.#cells, Cell.lock, 1);
    try {
      work();
    } catch {
      // A terminal that is gone or full must not fail the work that the line reports on.
    } finally {
      Atomics.store(this.#cells, Cell.lock, 0);
      Atomics.notify(this.#cells, Cell.lock);
    }
  }
}

const Cell = { lock: 0, drawn: 1, users: 2, interruptions: 3 } as const;
