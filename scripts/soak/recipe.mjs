// The plain recipe: sqlite3 from three timers, and a person who reads its mails.
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { createTransport } from "nodemailer";
import { recipe } from "../bench/recipe.mjs";
import { stamp } from "./calendar.mjs";
import { literal, Unkept } from "./unkept.mjs";

const site = { db: "memory.db" };

export class Recipe extends Unkept {
  static title = "Plain recipe";
  jobs = {
    backup: () => recipe.backup(site, `backups/memory-${stamp(this.machine.time).slice(0, 10)}.db`),
    prune: () => recipe.prune(site),
    digest: () => recipe.digest(site),
  };
  #mailed = "";

  async start() {
    await super.start();
    mkdirSync(join(this.machine.disk, "backups"));
  }

  /** Returns whether the job counts as done. */
  async after(job, { ok, stdout: text }) {
    if (job !== "digest" || !ok) return ok;
    const sending = createTransport(`smtp://127.0.0.1:${this.machine.port}`).sendMail({ to: "me@example.org", text });
    const sent = await sending.then(Boolean, () => false);
    if (sent) this.#mailed += text;
    return sent;
  }

  /** Twenty overdue facts and, on top, those from the web that the week's mails have shown. */
  async review() {
    const overdue = await this.sql(
      "SELECT id, fact FROM live_memory WHERE confirmed_at < datetime('now', '-90 days') ORDER BY confirmed_at LIMIT 20",
    );
    const web = await this.sql("SELECT id, fact FROM memory WHERE source LIKE 'web:%'");
    const due = [...overdue, ...web.filter(({ id }) => this.#mailed.includes(id))];
    this.#mailed = "";
    const answers = due.map(({ id, fact }) => {
      const { holds, office, web } = this.workload.truth.get(fact);
      if (holds(this.machine.time)) return `UPDATE memory SET confirmed_at = datetime('now') WHERE id = '${id}';`;
      if (office) return this.replacement(id, this.correction(fact));
      const revival = web ? `UPDATE memory SET superseded_by = NULL WHERE superseded_by = '${id}';` : "";
      return `${revival} DELETE FROM memory WHERE id = '${id}';`;
    });
    await this.sql(answers.join("\n"));
  }

  async restore() {
    const today = `memory-${stamp(this.machine.time).slice(0, 10)}.db`;
    await this.sql(`.restore ${literal(`backups/${today}`)}`);
  }

  async backups() {
    return readdirSync(join(this.machine.disk, "backups")).filter((name) => name.endsWith(".db"));
  }

  isRestorable(name) {
    return this.isWhole(`backups/${name}`);
  }
}
