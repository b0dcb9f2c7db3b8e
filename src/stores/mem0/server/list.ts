import { MemtendError } from "../../../base/errors.js";
import { type Memory, scopeOf } from "../memory.js";
import { fromItem, unexpected } from "./api.js";
import type { Http } from "./http.js";

/** The API has no paging. A list of this length may have been cut, and so may a count over this many memories. */
const LIST_LIMIT = 1000;
const COUNT_LIMIT = 10_000;

async function list(http: Http, filter: string): Promise<Memory[]> {
  const answer = (await http("GET", `/memories?top_k=${LIST_LIMIT}&show_expired=true${filter}`)) as {
    results?: unknown;
  };
  if (!Array.isArray(answer?.results)) throw unexpected();
  return answer.results.map(fromItem);
}

const filterOf = (key: string, id: string) => `&${key}=${encodeURIComponent(id)}`;

/** How many memories each user, agent and run has, by the filter that lists them. */
async function countScopes(http: Http): Promise<Map<string, number>> {
  const scopes = (await http("GET", "/entities")) as { id: string; type: string; total_memories: number }[];
  if (!Array.isArray(scopes)) throw unexpected();
  return new Map(scopes.map(({ id, type, total_memories }) => [filterOf(`${type}_id`, id), total_memories]));
}

/** Every memory, or an error: a memory missing from a cut list would pass for deleted. */
export async function listWhole(http: Http, store: string): Promise<Memory[]> {
  const first = await list(http, "");
  if (first.length < LIST_LIMIT) return first;
  // A second try, since a write during the first can make a whole list look short.
  const whole = (await listByScope(http)) ?? (await listByScope(http));
  if (whole) return whole;
  throw new MemtendError(
    `cannot list store "${store}" whole: its server's API stops at 1,000 memories for each user, and at 10,000 in all.`,
    `Let memtend read the server's table: set \`pgvector\` under [store.${store}].`,
  );
}

async function listByScope(http: Http): Promise<Memory[] | undefined> {
  const before = await countScopes(http);
  const memories = new Map<string, Memory>();
  const lengths = new Map<string, number>();
  for (const filter of before.keys()) {
    const listed = await list(http, filter);
    lengths.set(filter, listed.length);
    for (const memory of listed) memories.set(memory.id, memory);
    if (memories.size >= COUNT_LIMIT) return undefined;
  }
  const after = await countScopes(http);

  // An agent's list may be cut while those of its users, which hold the same memories, are not.
  const held = new Map<string, number>();
  for (const { payload } of memories.values()) {
    for (const [key, id] of Object.entries(scopeOf(payload))) {
      if (id) held.set(filterOf(key, id), (held.get(filterOf(key, id)) ?? 0) + 1);
    }
  }
  const isWhole = ([filter, length]: [string, number]) => {
    const counts = [before.get(filter) ?? 0, after.get(filter) ?? 0];
    return length < LIST_LIMIT ? length >= Math.min(...counts) : (held.get(filter) ?? 0) >= Math.max(...counts);
  };
  return memories.size > 0 && [...lengths].every(isWhole) ? [...memories.values()] : undefined;
}
