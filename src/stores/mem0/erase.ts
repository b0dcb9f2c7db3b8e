import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Database } from "../../base/database.js";
import type { Config } from "../../config/schema.js";
import { counted } from "../../text/figures.js";
import type { Erasure } from "../adapter.js";
import { columnsOf, scrubFile } from "./database.js";
import { historyShape, historyTable, idsInHistory } from "./history.js";
import { findLayout, type Layout } from "./layout.js";
import { type Batches, factOf, linksOf, type Payload, type Scope, scopeOf } from "./memory.js";
import { deletePoints, memoriesIn } from "./points.js";

/** An erasure, worked out for one store or snapshot. */
export interface Plan extends Erasure {
  going: Set<string>;
  staying: Set<string>;
  /** The conversations that the memories came from, as mem0 names them in `messages`. */
  conversations: Set<string>;
  /** Texts that match, but that a memory which stays has now. */
  spared: Set<string>;
}

const escaped = (id: string) => id.replace(/[%&=]/g, (char) => encodeURIComponent(char));

export function conversationOf(scope: Scope): string {
  const parts = Object.entries(scope).sort();
  return parts.flatMap(([key, id]) => (id ? [`${key}=${escaped(id)}`] : [])).join("&");
}

/** The live store loses only the memories that the user was shown. A snapshot may have the text under an older id. */
export async function planErasure(memories: Batches, erasure: Erasure, place: "live" | "snapshot"): Promise<Plan> {
  const sets = { staying: new Set<string>(), conversations: new Set<string>(), spared: new Set<string>() };
  const plan: Plan = { ...erasure, ...sets, going: new Set(erasure.ids) };
  for await (const batch of memories) {
    for (const { id, payload } of batch) {
      const scope = scopeOf(payload);
      const text = factOf(payload) ?? "";
      const matches = erasure.matches(text);
      if (plan.going.has(id) || scope.user_id === erasure.userId || (matches && place === "snapshot")) {
        plan.going.add(id);
        plan.staying.delete(id);
        plan.conversations.add(conversationOf(scope));
      } else {
        plan.staying.add(id);
        if (matches) plan.spared.add(text);
      }
    }
  }
  return plan;
}

/** An entity is a phrase from its memories. It goes with the last of them. */
export function entityGoes(plan: Plan, payload: Payload): boolean {
  const links = linksOf(payload);
  if (!links) return false;
  if (scopeOf(payload).user_id === plan.userId) return true;
  if (links.some((id) => plan.staying.has(id))) return false;
  return links.some((id) => plan.going.has(id)) || plan.matches(factOf(payload) ?? "");
}

/** A raw message has no link to the memory that was made from it, so the rest of its conversation goes too. */
export function eraseHistory(file: string, plan: Plan, place: "live" | "snapshot"): boolean {
  const erase = (db: Database) => {
    const { table, before, after } = historyShape(db);
    const matches = (text: unknown) => typeof text === "string" && plan.matches(text);
    db.function("event_goes", (id, old, now) =>
      Number(
        plan.going.has(id as string) || [old, now].some((text) => matches(text) && !plan.spared.has(text as string)),
      ),
    );
    db.exec(`DELETE FROM ${table} WHERE event_goes(memory_id, ${before}, ${after})`);
    if (columnsOf(db, "messages").length === 0) return;
    const user = plan.userId === undefined ? "" : `user_id=${escaped(plan.userId)}`;
    db.function("message_goes", (scope, content) =>
      Number(
        plan.conversations.has(String(scope)) ||
          (user !== "" && String(scope).split("&").includes(user)) ||
          matches(content),
      ),
    );
    db.exec("DELETE FROM messages WHERE message_goes(session_scope, content)");
  };
  return historyTable(file) !== undefined && scrubFile(file, place === "live", erase);
}

/** What `eraseHistory` had to leave. */
export function historyBeyondReach(file: string | undefined, plan: Plan): string[] {
  if (!file || !historyTable(file))
    return ["mem0's history and raw messages, until the store's `history` names that file"];
  if (plan.userId === undefined) return [];
  const unowned = [...idsInHistory(file)].filter((id) => !plan.staying.has(id)).length;
  const advice = "mem0 keeps no user with it, so erase it with --matching";
  return unowned > 0 ? [`the history of ${counted(unowned, "memory", "memories")} deleted earlier: ${advice}`] : [];
}

/** The memories go last: if this is cut short, they still tell the next try whose messages to clear. */
export async function eraseInFiles(layout: Layout, erasure: Erasure, place: "live" | "snapshot") {
  const plan = await planErasure(memoriesIn(layout.vectors), erasure, place);
  const changes = [
    eraseHistory(layout.history, plan, place),
    scrubFile(layout.entities, place === "live", (db) =>
      deletePoints(db, new Set(), (entity) => entityGoes(plan, entity)),
    ),
    scrubFile(layout.vectors, place === "live", (db) => deletePoints(db, plan.going)),
  ];
  return { plan, changed: changes.includes(true) };
}

/** Stores that share a history file each have all of it in their folder of a backup. `folder` is that of `name`. */
export function eraseInSharedHistory(config: Config, name: string, folder: string, plan: Plan): boolean {
  const local = config.stores.filter(
    (entry) => entry.kind === "mem0" && !entry.url && existsSync(join(dirname(folder), entry.name)),
  );
  const own = local.find((entry) => entry.name === name);
  return local
    .filter((entry) => own && entry !== own && findLayout(entry).history === findLayout(own).history)
    .map((entry) => findLayout({ name: entry.name, path: join(dirname(folder), entry.name) }).history)
    .map((history) => eraseHistory(history, { ...plan, matches: () => false }, "snapshot"))
    .includes(true);
}
