import { MemtendError } from "../../../base/errors.js";
import type { Answer, Call } from "../changes.js";
import { factOf, type Memory, type Payload } from "../memory.js";
import { type Http, StatusError } from "./http.js";

/** Each route spreads a payload differently over an item and its `metadata`. */
export function fromItem(item: unknown): Memory {
  const { id, memory, metadata, score: _, ...promoted } = (item ?? {}) as Payload;
  if (typeof id !== "string") throw unexpected();
  return { id, payload: { ...(metadata as Payload), ...promoted, data: memory } };
}

export function unexpected(): MemtendError {
  return new MemtendError("the server's answer is not one of mem0's.", "Check the store's `url`.");
}

const pathOf = (id: string) => `/memories/${encodeURIComponent(id)}`;

export async function findOnServer(http: Http, ids: string[]): Promise<Map<string, Memory>> {
  const found = new Map<string, Memory>();
  for (const id of ids) {
    const item = await http("GET", pathOf(id));
    if (item !== null) found.set(id, fromItem(item));
  }
  return found;
}

/** `isCurrent` is asked just before each update or delete, since the API has no conditional write. */
export async function callServer(http: Http, calls: Call[], isCurrent?: (memory: Memory) => Promise<boolean>) {
  const answers: Answer[] = [];
  let outage: Answer | undefined;
  for (const call of calls) {
    try {
      if (outage) answers.push(outage);
      else if (call.type !== "add" && isCurrent && !(await isCurrent(call.memory)))
        answers.push({ status: "conflict" });
      else answers.push({ status: "made", id: await send(http, call) });
    } catch (error) {
      if (!(error instanceof StatusError) || [401, 403].includes(error.status)) throw error;
      const reason = `the server answered the ${call.type} with ${error.status}`;
      if (error.status >= 500 || error.status === 429) {
        outage = { status: "waiting", reason };
        // The memory may have been added all the same, which only the next pull can tell.
        if (call.type === "add") throw error;
        answers.push(outage);
      } else if (error.status === 404 && call.type === "delete") answers.push({ status: "made", id: call.memory.id });
      else answers.push({ status: "refused", reason });
    }
  }
  return answers;
}

async function send(http: Http, call: Call): Promise<string> {
  if (call.type === "add") {
    const { role = "user", ...metadata } = call.metadata;
    const body = { messages: [{ role, content: call.text }], ...call.scope, metadata, expiration_date: call.expiry };
    const added = (await http("POST", "/memories", { ...body, infer: false })) as { results?: unknown[] } | null;
    return fromItem(added?.results?.[0]).id;
  }
  const { id } = call.memory;
  if (call.type === "delete") await http("DELETE", pathOf(id));
  else {
    // The API has no conditional write, so text that hasn't changed is left out: the agent may be editing it.
    const text = call.text === factOf(call.memory.payload) ? undefined : call.text;
    await http("PUT", pathOf(id), { text, expiration_date: call.expiry });
  }
  return id;
}
