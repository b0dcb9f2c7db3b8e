// Random work on one store, beside a model of what the store must then hold. model.test.js starts it under faketime,
// since SQLite reads the clock itself.
import assert from "node:assert/strict";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import fc from "fast-check";
import { init, loadConfig, MemtendError, openMemory, prune } from "../../dist/index.js";

const [folder, seed, runs] = process.argv.slice(2);
const TRASH_DAYS = 14;

/** What the store should hold. Time is in whole days, and each expiry falls at half a day. */
class Model {
  day = 0;
  facts = new Map();
  trash = new Map();
  written = 0;

  draft(source, days) {
    const id = `f${++this.written}`;
    const ends = days === null ? Number.POSITIVE_INFINITY : this.day + days + 0.5;
    return { id, fact: `Remembered thing ${id}`, source, ends, next: null, approved: false, accepted: false };
  }

  isPending = ({ source, accepted }) => source.startsWith("web:") && !accepted;
  onward = (fact) => (fact.next === null ? [] : [this.facts.get(fact.next), ...this.onward(this.facts.get(fact.next))]);
  isReplaced = (fact) => !this.onward(fact).every(this.isPending);
  earlier = (fact) => [...this.facts.values()].filter((each) => this.onward(each).includes(fact));
  inState = (...states) => [...this.facts.values()].filter((fact) => states.includes(this.state(fact)));

  state(fact) {
    if (this.isReplaced(fact)) return "replaced";
    if (fact.ends <= this.day) return "expired";
    return fact.source.startsWith("web:") && !fact.approved ? "held" : "live";
  }

  add(fact, replaced) {
    if (replaced) (this.onward(replaced).at(-1) ?? replaced).next = fact.id;
    this.facts.set(fact.id, fact);
  }

  remove(fact) {
    for (const each of this.facts.values()) if (each.next === fact.id) each.next = fact.next;
    this.facts.delete(fact.id);
    this.trash.set(fact.id, { ...fact, trashedOn: this.day });
  }
}

const ids = (facts) => facts.map(({ id }) => id).sort();
const pick = (items, n) => items[n % items.length];
const ttlOf = (days) => (days === null ? undefined : `${days * 24 + 12}h`);
const linksOf = (db) => new Map(db.prepare("SELECT id, superseded_by FROM memory").raw().all());
const draftOf = ({ id, fact, source }, days) => ({ id, fact, source, ttl: ttlOf(days), columns: { owner: id } });

/** Each changes the store and the model alike. */
const steps = {
  async add({ model, memory }, { source, days }) {
    const fact = model.draft(source, days);
    await memory.add({ ...draftOf(fact, days), subject: "things" });
    model.add(fact);
  },
  async addAgain({ model, memory }, { n }) {
    const fact = pick(model.inState("live"), n);
    if (fact) assert.equal((await memory.add({ subject: "things", fact: fact.fact, source: "user:chat" })).id, fact.id);
  },
  async replace({ model, memory }, { n, source, days }) {
    const old = pick([...model.facts.values()], n);
    if (!old) return;
    const fact = model.draft(source, days);
    const replacing = memory.replace(old.id, draftOf(fact, days));
    if (model.isReplaced(old)) return assert.rejects(replacing, MemtendError);
    await replacing;
    model.add(fact, old);
  },
  writeBySql({ model, db }, { n, source, days }) {
    const fact = model.draft(source, days);
    const spelling = pick([(date) => date.toISOString(), (date) => Math.floor(date / 1000), Number], n);
    const expires = days === null ? null : spelling(new Date(Date.now() + (days + 0.5) * 86_400_000));
    db.prepare(
      "INSERT INTO memory (id, subject, fact, source, expires_at, owner) VALUES (?, 'things', ?, ?, ?, ?)",
    ).run(fact.id, fact.fact, source, expires, fact.id);
    const old =
      n % 2
        ? pick(
            [...model.facts.values()].filter(({ next }) => next === null),
            n >> 1,
          )
        : undefined;
    if (old) db.prepare("UPDATE memory SET superseded_by = ? WHERE id = ?").run(fact.id, old.id);
    model.add(fact, old);
  },
  editBySql({ model, db }, { n }) {
    const fact = pick([...model.facts.values()], n);
    if (!fact) return;
    Object.assign(fact, { fact: `${fact.fact} edited`, approved: false });
    db.prepare("UPDATE memory SET fact = ? WHERE id = ?").run(fact.fact, fact.id);
  },
  async approve({ model, memory }, { n }) {
    const fact = pick(model.inState("held"), n);
    if (!fact) return;
    await memory.approve(fact.id);
    Object.assign(fact, { approved: true, accepted: true });
  },
  async revert({ model, memory }, { n }) {
    const fact = pick(model.inState("live", "held", "expired"), n);
    if (!fact) return;
    if (model.earlier(fact).length === 0) return assert.rejects(memory.revert(fact.id), MemtendError);
    await memory.revert(fact.id);
    model.remove(fact);
  },
  async forget({ model, memory }, { n }) {
    const fact = pick([...model.facts.values()], n);
    if (!fact) return;
    const leaving = model.isReplaced(fact) || model.isPending(fact) ? [fact] : [fact, ...model.earlier(fact)];
    assert.deepEqual(ids((await memory.forget(fact.id)).facts), ids(leaving));
    for (const each of leaving) model.remove(each);
  },
  async forgetAndUndo({ model, memory, db }, { n }) {
    const fact = pick([...model.facts.values()], n);
    if (!fact || model.inState("expired").length > 0) return;
    const rows = () => db.prepare("SELECT * FROM memory ORDER BY id").all();
    const before = rows();
    await memory.forget(fact.id);
    await memory.undo(fact.id);
    assert.deepEqual(rows(), before);
  },
  async undo({ model, memory, db }, { n }) {
    const asked = pick([...model.trash.values()], n);
    if (!asked) return;
    const { facts } = await memory.undo(asked.id, { never: true });
    assert.ok(ids(facts).includes(asked.id));
    for (const { id, expires_at } of facts) {
      model.facts.set(id, { ...model.trash.get(id), ...(expires_at === null && { ends: Number.POSITIVE_INFINITY }) });
      model.trash.delete(id);
    }
    // Where a fact rejoins a chain that has moved on is the store's to say. What that may revive is not.
    for (const [id, next] of linksOf(db)) model.facts.get(id).next = next;
  },
  wait({ model }, { n }) {
    model.day += pick([1, 2, 10, 55, 200], n);
    process.env.FAKETIME = `+${model.day}d`;
  },
  async prune({ model, memory, db }) {
    const live = ids(model.inState("live"));
    const held = ids(model.inState("held"));
    assert.ok([0, 3].includes((await prune(memory.config)).exitCode));
    const left = linksOf(db);
    for (const fact of [...model.facts.values()]) if (!left.has(fact.id)) model.remove(fact);
    assert.deepEqual([ids(model.inState("live")), ids(model.inState("held"))], [live, held]);
    for (const { id, trashedOn } of model.trash.values()) {
      const kept = db.prepare("SELECT 1 FROM memtend_trash WHERE id = ?").get(id);
      if (!kept && model.day - trashedOn >= TRASH_DAYS) model.trash.delete(id);
    }
  },
};

/** The steps that may make a fact live that was in the store already. */
const reviving = ["approve", "revert"];

async function compare({ model, memory, db }) {
  const live = ids(model.inState("live"));
  const all = (sql) => db.prepare(sql).all();
  assert.deepEqual(ids(all("SELECT id FROM live_memory")), live, "the view");
  assert.deepEqual(ids(await memory.list()), live, "list");
  assert.deepEqual(ids(await memory.recall("remembered things", { limit: 100 })), live, "recall");
  assert.deepEqual(ids((await memory.prompt(undefined, { budget: 100_000 })).facts), live, "prompt");
  const { items } = await memory.review();
  assert.deepEqual(ids(items.filter(({ kind }) => kind === "held")), ids(model.inState("held")), "review");
  assert.deepEqual(ids(all("SELECT id FROM memtend_trash")), ids([...model.trash.values()]), "the trash");
  assert.deepEqual(
    new Map(all("SELECT * FROM memory").map((row) => [row.id, [row.fact, row.source, row.superseded_by, row.owner]])),
    new Map([...model.facts.values()].map(({ id, fact, source, next }) => [id, [fact, source, next, id]])),
  );
  assert.deepEqual(all("SELECT id FROM memory WHERE confirmed_at <> created_at"), [], "nobody confirmed these");
}

async function perform(world, { name, ...given }) {
  const { model, db } = world;
  const rows = () =>
    new Map(
      db
        .prepare("SELECT * FROM memory")
        .all()
        .map((row) => [row.id, JSON.stringify(row)]),
    );
  const before = rows();
  const wasLive = ids(model.inState("live"));
  const head = db.prepare("SELECT coalesce(max(seq), 0) FROM memtend_log").pluck().get();
  await steps[name](world, given);
  await compare(world);

  const revived = ids(model.inState("live")).filter((id) => before.has(id) && !wasLive.includes(id));
  if (!reviving.includes(name)) assert.deepEqual(revived, [], "brought back unasked");
  const after = rows();
  const logged = db.prepare("SELECT id FROM memtend_log WHERE seq > ?").pluck().all(head);
  const changed = [...before.keys(), ...after.keys()].filter((id) => before.get(id) !== after.get(id));
  assert.deepEqual(
    changed.filter((id) => !logged.includes(id)),
    [],
    "changed, and not in the log for the digest",
  );
}

const step = fc.record({
  name: fc.constantFrom(...Object.keys(steps), "replace", "replace", "writeBySql", "wait"),
  n: fc.nat(60),
  source: fc.constantFrom("user:chat", "user:chat", "web:example.org"),
  days: fc.constantFrom(null, null, null, 1, 30),
});

await fc.assert(
  fc.asyncProperty(fc.array(step, { maxLength: 60, size: "max" }), async (work) => {
    process.env.FAKETIME = "+0d";
    const dir = mkdtempSync(join(folder, "run-"));
    writeFileSync(
      join(dir, "memtend.ini"),
      "state_dir = state\n[backup]\ndir = backups\n[store.agent]\npath = memory.db",
    );
    const config = loadConfig({ config: join(dir, "memtend.ini") });
    await init(config);
    const db = new Database(join(dir, "memory.db")).exec("ALTER TABLE memory ADD COLUMN owner");
    const world = { model: new Model(), memory: await openMemory({ config }), db };
    try {
      for (const each of work) await perform(world, each);
    } finally {
      await world.memory.close();
      db.close();
    }
  }),
  { seed: Number(seed), numRuns: Number(runs), includeErrorInReport: true },
);
