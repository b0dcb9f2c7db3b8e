import { usageError } from "../base/errors.js";
import type { Log } from "../base/log.js";
import { stamp } from "../base/time.js";
import type { Config } from "../config/schema.js";
import { reviewAfter } from "../config/sections/store.js";
import { refuseHeldText, refuseUnlessAgents, sourceFromAgent } from "../facts/agent-guard.js";
import { agentQueue } from "../facts/agent-queue.js";
import type { Written } from "../facts/draft.js";
import type { Fact } from "../facts/fact.js";
import type { Store } from "../stores/sqlite/store.js";
import { visible } from "../text/shown.js";
import { openMemory } from "./open-memory.js";

/** @internal */
export { chooseStore } from "../config/load.js";

/** The most fact text in one answer. A first fact is given whatever its length. */
const BUDGET = 20_000;

export interface AgentDraft {
  fact: string;
  source: string;
  ttl?: string | undefined;
  expires?: string | undefined;
}

/** A fact as an agent is given it. Dates are days, since the answer may be read again much later. */
export interface AgentFact {
  id: string;
  subject: string;
  fact: string;
  source: string;
  confirmed: string;
  overdue?: true;
  expires?: string;
}

/** Of a held fact it says only that: the row may be an earlier one, with text that the agent has not seen. */
export interface AgentWritten {
  status: "stored" | "known" | "held";
  id?: string;
  same_subject?: AgentFact[];
  sounds_temporary?: string;
}

export type AgentMemory = Awaited<ReturnType<typeof openAgentMemory>>;

/**
 * One store as an agent may use it: nothing here shows held text, approves, erases or sets a watch.
 * `client` gives the agent's name for the log.
 */
export async function openAgentMemory(
  config: Config,
  options: { store?: string | undefined; log?: Log; client(): string },
) {
  const memory = await openMemory({ config, store: options.store, log: options.log });
  const overdueAfter = await memory.use(({ entry }) => reviewAfter(config, entry));
  const asAgent = () => ({ actor: `agent:${options.client()}` });

  const given = (fact: Fact): AgentFact => {
    const confirmed = fact.confirmed_at ?? fact.created_at ?? "";
    return {
      id: fact.id,
      subject: visible(fact.subject),
      fact: visible(fact.fact),
      source: visible(fact.source),
      confirmed: /^\d{4}-\d\d-\d\d/.exec(confirmed)?.[0] ?? "unknown",
      ...(confirmed < stamp(Date.now() - overdueAfter) && { overdue: true }),
      ...(fact.expires_at !== null && { expires: visible(fact.expires_at) }),
    };
  };
  const written = ({ id, state, duplicate, related, temporary }: Written): AgentWritten =>
    state === "held"
      ? { status: "held" }
      : {
          status: duplicate ? "known" : "stored",
          id,
          same_subject: withinBudget(related, (fact) => fact).map(given),
          ...(temporary && { sounds_temporary: temporary }),
        };
  const vetted = async ({ fact, source: said, ttl, expires }: AgentDraft, guard?: (store: Store) => void) => {
    const source = sourceFromAgent(config, said, options.client());
    await memory.use((store) => {
      guard?.(store);
      refuseHeldText(store, fact, source);
    });
    return { fact, source, ttl, expires };
  };

  return {
    async remember(draft: AgentDraft & { subject: string }) {
      return written(await memory.add({ ...(await vetted(draft)), subject: draft.subject }, asAgent()));
    },
    async replace({ id, subject, ...draft }: AgentDraft & { id: string; subject?: string | undefined }) {
      const replacement = await vetted(draft, (store) => refuseUnlessAgents(store, id, "replace"));
      return written(await memory.replace(id, { ...replacement, subject }, asAgent()));
    },
    async recall({ query, limit }: { query?: string | undefined; limit: number }) {
      const found = await memory.recall(query ?? "", { limit });
      const facts = withinBudget(found, (fact) => fact).map(given);
      return { facts, ...(facts.length < found.length && { left_out: found.length - facts.length }) };
    },
    async forget({ id }: { id: string }) {
      await memory.use((store) => refuseUnlessAgents(store, id, "forget"));
      const { facts, blocked } = await memory.forget(id, asAgent());
      if (blocked.length > 0)
        throw usageError("cannot forget that fact: a rule of the user's own keeps it.", "Tell the user.");
      return { status: "trashed" as const, earlier_versions: Math.max(0, facts.length - 1) };
    },
    async queue({ limit }: { limit: number }) {
      const { items, ...counts } = await memory.use((store) => agentQueue(store, limit));
      return {
        facts: withinBudget(items, ({ fact }) => fact).map(({ fact, reason }) => ({ ...given(fact), reason })),
        ...counts,
      };
    },
    async confirm({ id, evidence }: { id: string; evidence: string }) {
      await memory.use((store) => refuseUnlessAgents(store, id, "confirm"));
      await memory.confirm(id, { ...asAgent(), evidence });
      return { status: "confirmed" as const };
    },
    close: () => memory.close(),
  };
}

function withinBudget<T>(items: T[], factOf: (item: T) => Fact): T[] {
  let length = 0;
  return items.filter((item, index) => {
    length += factOf(item).fact.length;
    return index === 0 || length <= BUDGET;
  });
}
