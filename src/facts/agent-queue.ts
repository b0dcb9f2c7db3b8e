import { withIndex } from "../search/open.js";
import type { Store } from "../stores/sqlite/store.js";
import type { Fact } from "./fact.js";
import { dueSections } from "./queue-due.js";
import { toQueueItem } from "./queue-item.js";
import { readLive } from "./recall.js";

export interface AgentQueue {
  items: { fact: Fact; reason: string }[];
  /** All that an agent could work on, `items` included. */
  due: number;
  /** What only a person can decide: held facts, and questions of trust or history. */
  for_the_user: number;
}

/** The review queue as an agent may see it: live facts only, and nothing of what a check has read. */
export function agentQueue(store: Store, limit: number): AgentQueue {
  return withIndex(store, (index) =>
    store.read(() => {
      const { held, others } = dueSections(store, index, { held: 0, others: limit });
      const open = others.filter(({ first }) => !["ended", "flagged"].includes(first[0]?.kind ?? ""));
      const total = (sections: typeof others) => sections.reduce((sum, { count }) => sum + count, 0);
      const items = open
        .flatMap(({ first }) => first)
        .slice(0, limit)
        .flatMap((candidate) => {
          const fact = readLive(store, candidate.id);
          // Which way a check failed would tell whether a file exists.
          const reason =
            candidate.kind === "evidence" ? "its source should be read again" : toQueueItem(store, candidate)?.reason;
          return fact && reason ? [{ fact, reason }] : [];
        });
      return { items, due: total(open), for_the_user: held.count + total(others) - total(open) };
    }),
  );
}
