/** Compares what one store served and mailed with what was true. It knows nothing of how the store is kept. */
export class Ledger {
  /** For each day of uptime, how many wrong facts were served. */
  wrong = new Map();
  /** The most days of uptime in a row on which one watched fact was served while wrong. */
  longestWatched = 0;
  /** Days on which a true fact was not served, summed over the facts. */
  missed = 0;
  #truth;
  /** By text: for how many days running a fact that belongs in the store has been true and not served. */
  #kept = new Map();
  #lost = [];
  #untold = new Map();
  #watchedRuns = new Map();

  constructor(truth) {
    this.#truth = truth;
  }

  /** The store should serve this while it is true. A fact from the web is owed only once it has been served. */
  keep(text) {
    if (!this.#truth.get(text).web) this.#kept.set(text, 0);
  }

  /** Someone has removed or replaced it on purpose. */
  release(text) {
    if (this.#kept.get(text) > 1) this.#lost.push(text);
    this.#kept.delete(text);
  }

  /** A mail has to name this id and, unless the fact was deleted, its text. */
  changed(id, text = "") {
    this.#untold.set(id, text);
  }

  read(mail) {
    for (const [id, text] of this.#untold) if (mail.includes(id) && mail.includes(text)) this.#untold.delete(id);
  }

  observe(day, time, texts) {
    const served = new Set(texts);
    const wrong = texts.filter((text) => !this.#truth.get(text).holds(time));
    this.wrong.set(day, wrong.length);
    const watched = wrong.filter((text) => this.#truth.get(text).office?.watched);
    this.#watchedRuns = new Map(watched.map((text) => [text, (this.#watchedRuns.get(text) ?? 0) + 1]));
    this.longestWatched = Math.max(this.longestWatched, ...this.#watchedRuns.values());

    for (const text of served) this.#kept.set(text, 0);
    for (const [text, days] of this.#kept) {
      if (served.has(text) || !this.#truth.get(text).holds(time)) continue;
      this.#kept.set(text, days + 1);
      this.missed++;
    }
  }

  /** True facts that went unserved for more than a day, and never came back. */
  get lost() {
    return [...this.#lost, ...[...this.#kept].filter(([, days]) => days > 1).map(([text]) => text)];
  }

  get untold() {
    return [...this.#untold.keys()];
  }
}
