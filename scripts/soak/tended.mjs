// memtend, through its built programs alone: the timers' entry points, the command line and the MCP server.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { entry } from "../bench/measure.mjs";
import { stamp } from "./calendar.mjs";
import { Unkept } from "./unkept.mjs";

const program = (name, ...words) => entry(name, "--config", "memtend.ini", ...words);

export class Tended extends Unkept {
  static title = "memtend";
  jobs = Object.fromEntries(["backup", "check", "prune", "digest"].map((job) => [job, () => program(job)]));

  memtend = (...words) => this.machine.must(program("memtend", ...words));
  json = async (...words) => JSON.parse(await this.memtend(...words, "--json"));

  #watching({ office, holder }) {
    return office?.watched ? ["--file", join(this.world, office.file), "--expect", holder] : [];
  }

  async start() {
    await super.start();
    const config = [
      "state_dir = state",
      "[store.agent]\npath = memory.db",
      "[backup]\ndir = backups",
      `[digest]\nto = me@example.org\nsmtp = smtp://127.0.0.1:${this.machine.port}`,
      `[check]\nroots = ${this.world}`,
    ];
    writeFileSync(join(this.machine.disk, "memtend.ini"), config.join("\n"));
    await this.memtend("init");
    for (const fact of this.workload.initial.filter(({ office }) => office?.watched)) {
      await this.memtend("watch", fact.key, ...this.#watching(fact));
    }
  }

  /** As the units' OnFailure does. */
  async after(job, { ok }) {
    if (!ok) await this.machine.run(program("alert", `memory-${job}.service`));
    return ok;
  }

  async write(actions) {
    await super.write(actions.filter(({ mcp }) => !mcp));
    if (!actions.some(({ mcp }) => mcp)) return;
    const [command, ...args] = program("memtend", "mcp");
    const client = new Client({ name: "soak", version: "1" });
    await client.connect(new StdioClientTransport({ command, args, cwd: this.machine.disk, env: this.machine.env }));
    for (const { verb, fact, old } of actions.filter(({ mcp }) => mcp)) {
      const draft = fact && { fact: fact.text, source: fact.source, expires: fact.expires ?? undefined };
      const [name, input] = {
        insert: ["remember", { ...draft, subject: fact?.subject }],
        replace: ["replace", { ...draft, id: old && this.idOf(old) }],
        delete: ["forget", { id: old && this.idOf(old) }],
      }[verb];
      const { isError, content } = await client.callTool({ name, arguments: input });
      if (isError) throw new Error(`${name} failed: ${content[0].text}`);
      if (fact) this.setId(fact, (await this.sql(`SELECT id FROM memory WHERE fact = '${fact.text}'`))[0].id);
    }
    await client.close();
  }

  async review() {
    const answers = { approve: [], confirm: [], forget: [] };
    for (const { id, fact, reason } of await this.json("review")) {
      const { holds, office, until } = this.workload.truth.get(fact);
      if (holds(this.machine.time)) {
        if (/expiry/.test(reason)) await this.memtend("expire", id, "--expires", `${stamp(until)}Z`);
        else answers[/untrusted/.test(reason) ? "approve" : "confirm"].push(id);
      } else if (office) {
        const right = this.correction(fact);
        await this.memtend("replace", id, right.text, "--source", right.source, ...this.#watching(right));
      } else answers.forget.push(id);
    }
    for (const [verb, ids] of Object.entries(answers)) {
      if (ids.length > 0) await this.memtend(verb, ...ids, ...(verb === "forget" ? ["--yes"] : []));
    }
  }

  /** The facts written since the backup go to the trash, and the user keeps them. */
  async restore(since) {
    await this.memtend("restore", "--yes");
    await this.memtend("undo", ...since.map(this.idOf));
  }

  async erase(fact) {
    await this.memtend("erase", this.idOf(fact), "--yes");
  }

  async backups() {
    return (await this.json("backups")).map(({ name }) => name);
  }

  async isRestorable(name) {
    const { ok } = await this.machine.run(program("memtend", "restore", name, "--to", "trial", "--yes"));
    const whole = ok && (await this.isWhole("trial/agent.db"));
    rmSync(join(this.machine.disk, "trial"), { recursive: true, force: true });
    return whole;
  }
}
