import { hash } from "node:crypto";
import type { Row } from "../adapter.js";

export type Payload = Record<string, unknown>;

/** A memory, or an entity that links to some, as any mem0 stores it. */
export interface Memory {
  id: string;
  payload: Payload;
}

export type Batches = Iterable<Memory[]> | AsyncIterable<Memory[]>;

export interface Scope {
  user_id: string | null;
  agent_id: string | null;
  run_id: string | null;
}

/** The source of a memory whose metadata names none. */
export const MEM0_SOURCE = "agent:mem0";

/** mem0's own keys, as Python and npm spell them. The rest of a payload is the agent's metadata. */
const ownKeys = new Set(
  "data hash user_id userId agent_id agentId run_id runId created_at createdAt updated_at updatedAt text_lemmatized textLemmatized".split(
    " ",
  ),
);

function textOf(value: unknown): string | null {
  if (value === undefined || value === null) return null;
  return typeof value === "string" ? value : JSON.stringify(value).replace(/^"|"$/g, "");
}

export function factOf(payload: Payload): string | null {
  return textOf(payload.data);
}

export function updatedAt(payload: Payload): string | null {
  return textOf(payload.updated_at ?? payload.updatedAt);
}

export function scopeOf(payload: Payload): Scope {
  return {
    user_id: textOf(payload.user_id ?? payload.userId),
    agent_id: textOf(payload.agent_id ?? payload.agentId),
    run_id: textOf(payload.run_id ?? payload.runId),
  };
}

/** The memories that an entity links to; undefined for a memory. */
export function linksOf(payload: Payload): string[] | undefined {
  const links = payload.linked_memory_ids ?? payload.linkedMemoryIds;
  return Array.isArray(links) && (payload.entity_type ?? payload.entityType) !== undefined ? links : undefined;
}

/** The releases that have expiry also keep a lemma. In older ones `expiration_date` may mean anything. */
export function hasExpiry(payload: Payload): boolean {
  return "text_lemmatized" in payload || "textLemmatized" in payload;
}

export function toRow({ id, payload }: Memory, expiry = hasExpiry(payload)): Row {
  const scope = scopeOf(payload);
  const custom = Object.entries(payload)
    .filter(([key]) => !ownKeys.has(key) && !(expiry && key === "expiration_date"))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const created_at = textOf(payload.created_at ?? payload.createdAt);
  const row: Row = {
    id,
    version: "",
    subject: scope.user_id ?? scope.agent_id ?? scope.run_id ?? "mem0",
    fact: factOf(payload),
    source: (typeof payload.source === "string" && payload.source.trim()) || MEM0_SOURCE,
    created_at,
    confirmed_at: updatedAt(payload) ?? created_at,
    expires_at: expiry ? textOf(payload.expiration_date) : undefined,
    extra: { ...scope, metadata: custom.length > 0 ? JSON.stringify(Object.fromEntries(custom)) : null },
  };
  row.version = hash("sha1", JSON.stringify(row), "base64url");
  return row;
}
