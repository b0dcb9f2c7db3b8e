// A plain store and its agent, with no maintenance. The other two ways build on it.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { root } from "../bench/measure.mjs";
import { stamp } from "./calendar.mjs";
import { Ledger } from "./ledger.mjs";
import { filesUnder } from "./machine.mjs";

export function literal(value = null) {
  return typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value);
}

export class Unkept {
  static title = "No maintenance";
  /** By name, each job's command. */
  jobs = {};
  /** The backups that have been tried, and whether each restored every time. */
  restores = new Map();
  #ids = new Map();

  constructor(machine, workload, world) {
    Object.assign(this, { machine, workload, world, ledger: new Ledger(workload.truth) });
  }

  /** Runs SQL as the agent does. Returns the rows of the one statement that has any. */
  async sql(input, file = "memory.db") {
    return JSON.parse((await this.machine.must(["sqlite3", "-bail", "-json", file], { input })) || "[]");
  }

  idOf = (fact) => this.#ids.get(fact.key) ?? fact.key;
  setId = (fact, id) => this.#ids.set(fact.key, id);

  insertion(fact, verb = "INSERT") {
    const created = fact.created ?? stamp(this.machine.time);
    const values = [this.idOf(fact), fact.subject, fact.text, fact.source, created, created, fact.expires, null];
    return `${verb} INTO memory VALUES (${values.map((value) => literal(value))});`;
  }

  replacement(id, fact) {
    return `${this.insertion(fact)} UPDATE memory SET superseded_by = '${this.idOf(fact)}' WHERE id = '${id}';`;
  }

  async start() {
    const { initial } = this.workload;
    const schema = readFileSync(join(root, "sql/plain.sql"), "utf8");
    await this.sql("PRAGMA journal_mode = WAL");
    await this.sql(`${schema};\n${initial.map((fact) => this.insertion(fact)).join("\n")}`);
    for (const { text } of initial) this.ledger.keep(text);
  }

  async act(actions) {
    const stored = new Set((await this.sql("SELECT id FROM memory")).map(({ id }) => id));
    await this.write(actions);
    for (const { fact, old } of actions) {
      if (old && !this.workload.truth.get(old.text).holds(this.machine.time)) this.ledger.release(old.text);
      if (fact) {
        stored.add(this.idOf(fact));
        this.ledger.keep(fact.text);
        this.ledger.changed(this.idOf(fact), fact.text);
      } else if (stored.has(this.idOf(old))) this.ledger.changed(this.idOf(old));
    }
  }

  async write(actions) {
    const statements = {
      insert: ({ fact }) => this.insertion(fact),
      replace: ({ old, fact }) => this.replacement(this.idOf(old), fact),
      edit: ({ fact }) => this.insertion(fact, "INSERT OR REPLACE"),
      delete: ({ old }) => `DELETE FROM memory WHERE id = '${this.idOf(old)}';`,
    };
    await this.sql(actions.map((action) => statements[action.verb](action)).join("\n"));
  }

  async served() {
    return (await this.sql("SELECT fact FROM live_memory")).map(({ fact }) => fact);
  }

  /** What is true now in place of an office's wrong fact. */
  correction(text) {
    const fact = this.workload.officeFact(this.workload.truth.get(text).office, this.machine.time);
    this.ledger.release(text);
    this.ledger.keep(fact.text);
    return fact;
  }

  async erase(fact) {
    await this.sql(`DELETE FROM memory WHERE id = '${this.idOf(fact)}'`);
  }

  async review() {}
  async restore() {}

  async backups() {
    return [];
  }

  /** Restores each backup that is new, or `all`, somewhere else. */
  async tryBackups(all) {
    for (const name of await this.backups()) {
      if (this.restores.get(name) !== false && (all || !this.restores.has(name))) {
        this.restores.set(name, await this.isRestorable(name));
      }
    }
  }

  async isWhole(file) {
    const query = "SELECT * FROM pragma_integrity_check, (SELECT count(*) > 100 FROM memory)";
    return (await this.machine.run(["sqlite3", "-readonly", file, query])).stdout === "ok|1\n";
  }

  /** Bytes in the files whose path starts so. */
  size(prefix) {
    const files = filesUnder(this.machine.disk).filter((file) => file.startsWith(join(this.machine.disk, prefix)));
    return files.reduce((sum, file) => sum + statSync(file).size, 0);
  }
}
