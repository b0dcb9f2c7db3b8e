import { createRequire } from "node:module";
import { json } from "node:stream/consumers";
import { vi } from "vitest";

const SCOPES = ["user_id", "agent_id", "run_id"];

function itemOf({ id, payload }) {
  const { data, hash, createdAt, updatedAt, user_id, agent_id, run_id, expiration_date, ...metadata } = payload;
  const item = {
    user_id,
    agent_id,
    run_id,
    hash,
    expiration_date,
    metadata,
    created_at: createdAt,
    updated_at: updatedAt,
  };
  return { id, memory: data, ...Object.fromEntries(Object.entries(item).map(([key, value]) => [key, value ?? null])) };
}

/** Stands in for the routes of mem0's server, which is written in Python, in front of the real mem0ai package. */
export async function restStandIn(config, key, home) {
  // mem0ai reads the first as it loads.
  vi.stubEnv("MEM0_TELEMETRY", "false").stubEnv("MEM0_DIR", home);
  const { Memory } = createRequire(import.meta.url)("mem0ai/oss");
  const memory = new Memory(config);
  await memory._ensureInitialized();
  const entities = await memory.getEntityStore();
  for (const store of [memory.vectorStore, entities]) store.client.on("error", () => {});
  const list = async (filters, limit) => (await memory.vectorStore.list(filters, limit))[0];

  const routes = {
    async "GET /memories"({ query }) {
      const filters = Object.fromEntries([...query].filter(([name]) => SCOPES.includes(name)));
      return { results: (await list(filters, Math.min(query.get("top_k"), 1000))).map(itemOf) };
    },
    async "GET /entities"() {
      const scopes = new Map();
      for (const { payload } of await list({}, 10_000)) {
        for (const name of SCOPES.filter((each) => payload[each])) {
          const scope = {
            id: payload[name],
            type: name.slice(0, -3),
            total_memories: 0,
            ...scopes.get(name + payload[name]),
          };
          scopes.set(name + payload[name], { ...scope, total_memories: scope.total_memories + 1 });
        }
      }
      return [...scopes.values()];
    },
    "POST /memories": ({ body: { messages, metadata, infer, ...rest } }) =>
      memory.add(messages, {
        ...{ metadata, infer, expirationDate: rest.expiration_date ?? undefined },
        ...{ userId: rest.user_id ?? undefined, agentId: rest.agent_id ?? undefined, runId: rest.run_id ?? undefined },
      }),
    "GET /memories/ID": ({ id }) => memory.vectorStore.get(id).then((found) => found && itemOf(found)),
    "PUT /memories/ID": ({ id, body }) => memory.update(id, { text: body.text, expirationDate: body.expiration_date }),
    "DELETE /memories/ID": ({ id }) => memory.delete(id),
    "GET /memories/ID/history": async ({ id }) =>
      (await memory.history(id)).map((event) => ({ old_memory: event.previous_value, new_memory: event.new_value })),
  };

  return {
    async answer(request) {
      if (request.headers["x-api-key"] !== key) return [401, { detail: "Invalid API key." }];
      const { pathname, searchParams: query } = new URL(request.url, "http://localhost");
      const [, id] = /^\/memories\/([^/]+)/.exec(pathname) ?? [];
      const route = routes[`${request.method} ${id ? pathname.replace(id, "ID") : pathname}`];
      if (!route) return [404, { detail: "Not Found" }];
      try {
        return [200, await route({ id, query, body: /^P/.test(request.method) && (await json(request)) })];
      } catch (error) {
        return [/not found/.test(error.message) ? 404 : 502, { detail: error.message }];
      }
    },
    async close() {
      await Promise.all([memory.vectorStore.close(), entities.close()]);
      memory.db.close();
    },
  };
}
