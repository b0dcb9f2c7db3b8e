import { explain } from "../../base/errors.js";
import { sqlBlock } from "../../base/sql-files.js";
import type { Change, Outcome, Values } from "../adapter.js";
import { factColumns } from "../sqlite/store.js";
import { backUpBeforePush } from "./backup.js";
import { setMirrorMeta } from "./last-pull.js";
import type { Mirror } from "./mirror.js";
import { pull } from "./pull.js";
import { columnsOf, respelt, settle, tellDropped } from "./settle.js";

interface Outgoing {
  seq: number;
  id: string;
  changed: number;
  depth: number;
  key: string;
  version: string;
  replaces: string | null;
}

const block = (name: string) => sqlBlock("push.sql", name);

/** Makes the store follow the mirror, as far as it can now. Returns the changes made. Call it inside `exclusively`. */
export async function push(mirror: Mirror): Promise<number> {
  const { own, adapter } = mirror;
  if (own.value("SELECT 1 FROM mirror_change WHERE sent")) await pull(mirror);
  if (plan(mirror) === 0) return 0;
  const wait = (reason: string) =>
    own.transact(() =>
      own
        .prepare("UPDATE mirror_change SET reason = :reason WHERE NOT parked AND reason IS NOT :reason")
        .run({ reason }),
    );

  const dropped = mirror.dropped;
  let made = 0;
  try {
    const obstacle = mirror.writable ? await adapter.blocked?.() : "the store is read-only until `write = true`";
    if (obstacle) {
      wait(obstacle);
      return 0;
    }
    if (adapter.backupBeforePush) await backUpBeforePush(mirror);
    for (const type of ["insert", "update", "delete"] as const) {
      if (type === "delete") own.db.exec(block("spare_predecessors"));
      made += await sendAll(mirror, type);
    }
  } catch (error) {
    const failure = explain(error, `change store "${own.name}"`);
    wait(failure.message.replace(/\.$/, ""));
    throw failure;
  }
  // The mirror still shows the changes that were dropped.
  if (mirror.dropped > dropped) await pull(mirror, { acceptEmpty: made > 0 });
  return made;
}

/** Fills temp.outgoing, and returns its size. */
function plan({ own, abilities }: Mirror): number {
  if (!own.value("SELECT 1 FROM mirror_change")) return 0;
  return own.transact(() => {
    own.db.exec("DROP TABLE IF EXISTS temp.outgoing");
    own.prepare(block("plan")).run(abilities);
    own.db.exec(`${block("sort")}${block("set_aside")}`);
    return own.value<number>("SELECT count(*) FROM temp.outgoing") ?? 0;
  });
}

async function sendAll(mirror: Mirror, type: Change["type"]): Promise<number> {
  const { own, adapter } = mirror;
  let made = 0;
  let after = { depth: -1, seq: 0 };
  for (;;) {
    const { batch, changes } = own.transact(() => {
      const batch = own.prepare<Outgoing>(block("batch")).all({ type, ...after });
      for (const { seq } of batch) own.prepare("UPDATE mirror_change SET sent = 1 WHERE seq = ?").run(seq);
      return { batch, changes: batch.map((each) => toChange(mirror, type, each)) };
    });
    const last = batch.at(-1);
    if (!last) return made;
    after = { depth: last.depth, seq: last.seq };
    const outcomes = (await adapter.push?.(changes)) ?? [];
    if (outcomes.length !== batch.length) throw new Error("its adapter did not answer for every change");
    const dropped = new Map<string, string[]>();
    mirror.following(() => {
      for (const [index, each] of batch.entries()) {
        const why = record(mirror, type, each, outcomes[index] as Outcome);
        if (why) dropped.set(why, [...(dropped.get(why) ?? []), each.id]);
      }
    });
    for (const [why, ids] of dropped) tellDropped(mirror, ids, why);
    made += outcomes.filter(({ status }) => status === "done").length;
  }
}

function toChange({ own, abilities }: Mirror, type: Change["type"], each: Outgoing): Change {
  const { id, key, version, changed, replaces } = each;
  if (type === "delete") return { type, id: key, version };
  const row = own.prepare<Values["extra"]>("SELECT * FROM memory WHERE memory.id = ?").safeIntegers().get(id);
  const values = { extra: {} } as Values;
  for (const [name, value] of Object.entries(row ?? {})) {
    if (!factColumns.some((column) => column === name)) {
      values.extra[name] = typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : value;
    } else if (name !== "id") Object.assign(values, { [name]: value === null ? null : String(value) });
  }
  if (type === "update") return { type, id: key, version, columns: columnsOf(changed & abilities.carried), values };
  if (replaces === null || abilities.chains) return { type, id, values };
  const replacesIn = own.value<string | null>("SELECT file FROM mirror_row WHERE key = ?", replaces) ?? undefined;
  return { type, id, values, replaces, replacesIn };
}

/** Returns why the change was dropped, if it was. */
function record(mirror: Mirror, type: Change["type"], each: Outgoing, outcome: Outcome): string | undefined {
  const { own, abilities } = mirror;
  const { id, seq, changed } = each;
  const keep = (reason: string | null) =>
    void own.prepare("UPDATE mirror_change SET sent = 0, reason = ? WHERE id = ?").run(reason, id);
  if (outcome.status === "waiting") return keep(outcome.reason);
  if (outcome.status !== "done") {
    const why = outcome.status === "refused" ? outcome.reason : "the store had changed there meanwhile";
    // A new fact is nowhere else, so it is kept until it is forgotten.
    if (type === "insert") return keep(why);
    own.prepare("DELETE FROM mirror_change WHERE id = ?").run(id);
    own.prepare("UPDATE mirror_row SET version = '' WHERE id = ?").run(id);
    setMirrorMeta(own, "cursor", undefined);
    return why;
  }

  const overwritten = own.value("SELECT seq FROM mirror_change WHERE id = ?", id) !== seq;
  const awaitsApproval =
    !abilities.chains && type !== "delete" && own.value("SELECT superseded_by FROM memory WHERE id = ?", id);
  if (overwritten) keep(null);
  else if (awaitsApproval)
    own.prepare("UPDATE mirror_change SET sent = 0, changed = 64, parked = 1 WHERE id = ?").run(id);
  else own.prepare("DELETE FROM mirror_change WHERE id = ?").run(id);
  if (type === "delete" || !outcome.row) own.prepare("DELETE FROM mirror_row WHERE id = ?").run(id);
  else settle(mirror, id, outcome.row, overwritten ? 0 : respelt(mirror, changed, type === "insert"));
  return undefined;
}
