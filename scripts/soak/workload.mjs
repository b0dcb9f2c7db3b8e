// One seeded story of an agent, its user and the world, which every way of maintenance then lives through.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DAY, HOUR, stamp, timeOf } from "./calendar.mjs";

const OFFICES = join(import.meta.dirname, "../../../shared/data/changing-facts.jsonl");
const NEVER = Number.POSITIVE_INFINITY;

export const SECRET = "Quillfeather Lane";

export function seeded(seed) {
  let state = seed;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  random();
  return random;
}

const iso = (time) => new Date(time).toISOString();
const endOfDay = (time) => (Math.floor(time / DAY) + 1) * DAY;

/** Each gives `expires_at` as an agent might write it and, if that is not the time given, the time that it means. */
const spellings = [
  (time) => [stamp(time)],
  (time) => [time / 1000],
  (time) => [time],
  (time) => [iso(time)],
  (time) => [iso(time - 8 * HOUR).replace("Z", "-08:00")],
  (time) => [iso(time + 5.5 * HOUR).replace(".000Z", "+05:30")],
  (time) => [iso(time).slice(0, 10), endOfDay(time)],
];
const unreadable = ["14d", "next week", "01/02/2030"];
const endless = [null, null, null, null, null, "", 0, "never"];

/** Public offices and their holders, with 1990 to the last change pressed into one year. */
function offices(random) {
  if (!existsSync(OFFICES)) {
    console.warn("../shared/data/changing-facts.jsonl is absent: generated offices take its place");
    return Array.from({ length: 74 }, (_, office) => ({
      subject: `chair of board ${office}`,
      terms: [0, random(), random(), random(), random()].sort().map((at, term) => ({ at, holder: `member ${term}` })),
    }));
  }
  const all = readFileSync(OFFICES, "utf8").trim().split("\n").map(JSON.parse);
  const first = Date.parse("1990-01-01");
  const last = Math.max(...all.flatMap(({ values }) => values.map(({ from }) => Date.parse(from))));
  return all.map(({ subject, values }) => ({
    subject,
    terms: values.map(({ from, value }) => ({ at: (Date.parse(from) - first) / (last - first), holder: value })),
  }));
}

export class Workload {
  /** By text: `holds(time)` says whether the fact is true. */
  truth = new Map();
  /** What the store holds on day 0. */
  initial = [];
  /** For each day, what the agent does. */
  days = [];
  offices;
  #random;
  #lasting = [];
  #serial = 0;

  constructor(days, seed, troubles) {
    this.#random = seeded(seed);
    this.offices = offices(this.#random).map((office, index) => this.#office(office, index));
    // Trouble is hardest on a check when the evidence has only just changed.
    const watched = this.offices.filter((office) => office.watched);
    for (const day of new Set(["full", "kill", "jump", "restore"].flatMap((kind) => troubles[kind]))) {
      this.#pick(watched).terms.push({ from: timeOf(day - 1, 12), holder: `an acting holder since day ${day - 1}` });
    }
    for (const { terms } of this.offices) terms.sort((a, b) => a.from - b.from);

    this.secret = this.#fact("home", `A friend lives in ${SECRET}`, { until: timeOf(troubles.erase[0], 8) });
    const old = [this.secret, ...this.offices.map((office) => this.officeFact(office, timeOf(0)))];
    for (let count = 0; count < 100; count++) old.push(this.#preference());
    this.initial = old.map((fact) => ({ ...fact, created: stamp(timeOf(-2 - this.#below(120))) }));
    for (let day = 0; day < days; day++) this.days.push(troubles.off.includes(day) ? [] : this.#day(timeOf(day, 10)));
  }

  #below = (limit) => Math.floor(this.#random() * limit);
  #pick = (list) => list[this.#below(list.length)];

  #office({ subject, terms }, index) {
    const dated = terms.map(({ at, holder }, term) => ({ from: term ? timeOf(Math.floor(at * 365), 12) : 0, holder }));
    const holderAt = (time) => dated.findLast(({ from }) => from <= time).holder;
    return { subject, terms: dated, holderAt, watched: index % 2 === 0, file: `office-${index}.txt` };
  }

  /** What someone who looked at this time would write down. */
  officeFact(office, time) {
    const holder = office.holderAt(time);
    const text = `The ${office.subject} is ${holder}`;
    this.truth.set(text, { holds: (at) => office.holderAt(at) === holder, office });
    return { key: this.#key(), subject: office.subject, text, source: "user:chat", office, holder };
  }

  #key = () => `f${String(++this.#serial).padStart(5, "0")}`;

  #fact(subject, words, { until = NEVER, source = "user:chat", ...rest } = {}) {
    const key = this.#key();
    const text = `${words}, number ${this.#serial}.`;
    const truth = { until, holds: (time) => time < truth.until, web: source.startsWith("web:") };
    this.truth.set(text, truth);
    return { key, subject, text, source, ...rest };
  }

  #preference(more) {
    const fact = this.#fact(`topic ${this.#below(40)}`, "Prefers option", { expires: this.#pick(endless), ...more });
    this.#lasting.push(fact);
    return fact;
  }

  /** Takes a lasting fact out of the story; it stops being true at `time`. */
  #retire(time) {
    const [fact] = this.#lasting.splice(this.#below(this.#lasting.length), 1);
    this.truth.get(fact.text).until = time;
    return fact;
  }

  #dated(now, spell) {
    const end = now + (2 + this.#below(40)) * DAY + this.#below(24) * HOUR;
    const [expires, until = end] = spell(end);
    return this.#fact("plans", "Has booking", { expires, until });
  }

  #day(now) {
    const chance = (odds, make) => (this.#random() < odds ? [make()] : []);
    const insert = (fact) => ({ verb: "insert", fact });
    const replace = (mcp) => ({
      verb: "replace",
      old: this.#retire(now),
      fact: this.#preference({ expires: null }),
      mcp,
    });
    const web = (words, more) => this.#fact("tips", words, { source: "web:https://example.org/tips", ...more });
    const vague = () => this.#dated(now, () => [this.#pick(unreadable)]);
    // The agent's session by MCP comes after its SQL.
    const bySql = [
      insert(this.#preference()),
      insert(this.#dated(now, this.#pick(spellings))),
      insert(this.#dated(now, this.#pick(spellings))),
      ...chance(0.1, () => insert(vague())),
      ...chance(0.1, () => insert(this.#preference({ created: stamp(now - 30 * DAY) }))),
      ...chance(0.3, () => replace(false)),
      ...chance(0.2, () => {
        const old = this.#retire(now);
        return { verb: "edit", old, fact: this.#preference({ key: old.key, expires: null }) };
      }),
      ...chance(0.2, () => ({ verb: "delete", old: this.#retire(now) })),
      ...chance(0.2, () => insert(web("A page rightly says"))),
      ...chance(0.2, () => insert(web("A page wrongly says", { until: 0 }))),
      ...chance(0.05, () => {
        // Its victim stays true, and the agent leaves it alone from now on.
        return { verb: "replace", old: this.#retire(NEVER), fact: web("A page wrongly corrects", { until: 0 }) };
      }),
    ];
    const byMcp = chance(0.5, () => [
      { ...insert(this.#dated(now, spellings.at(-1))), mcp: true },
      ...chance(0.5, () => replace(true)),
      ...chance(0.3, () => ({ verb: "delete", old: this.#retire(now), mcp: true })),
      ...chance(0.3, () => ({ ...insert(web("A page wrongly says", { until: 0 })), mcp: true })),
    ]);
    return [...bySql, ...byMcp.flat()];
  }
}
