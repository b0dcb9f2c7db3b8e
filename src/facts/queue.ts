import { withIndex } from "../search/open.js";
import type { Store } from "../stores/sqlite/store.js";
import { counted, figure } from "../text/figures.js";
import { answeredThisWeek, dueSections } from "./queue-due.js";
import { type QueueItem, queueKinds, toQueueItem } from "./queue-item.js";

export interface QueueOptions {
  /** Offer a week's share again, whatever has been answered. */
  more?: boolean | undefined;
  /** Offer this many instead. Held facts come on top. */
  limit?: number | undefined;
}

export interface Queue {
  items: QueueItem[];
  /** All held facts; `items` has the first 1,000 of each store. */
  held: number;
  /** All other facts that are due, those in `items` included. */
  backlog: number;
  /** In the last seven days. */
  answered: number;
  per_week: number;
  /** How long the backlog takes at that pace; null if the pace is 0. */
  weeks: number | null;
}

const MAX_HELD = 1000;
/** What `more` offers where the config offers none. */
const USUAL_SHARE = 20;

function share(per_week: number, answered: number, { more, limit }: QueueOptions): number {
  return limit ?? (more ? per_week || USUAL_SHARE : Math.max(0, per_week - answered));
}

const weeksFor = (backlog: number, per_week: number) => (per_week > 0 ? Math.ceil(backlog / per_week) : null);

export function storeQueue(store: Store, options: QueueOptions = {}): Queue {
  const { per_week } = store.config.review;
  const answered = answeredThisWeek(store);
  const wanted = { held: MAX_HELD, others: share(per_week, answered, options) };
  return withIndex(store, (index) =>
    store.read(() => {
      const { held, others } = dueSections(store, index, wanted);
      const offered = [...held.first, ...others.flatMap(({ first }) => first).slice(0, wanted.others)];
      const backlog = others.reduce((sum, { count }) => sum + count, 0);
      const items = offered.flatMap((candidate) => toQueueItem(store, candidate) ?? []);
      return { items, held: held.count, backlog, answered, per_week, weeks: weeksFor(backlog, per_week) };
    }),
  );
}

/** One queue of several stores' queues. The week's share is for all of them together. */
export function mergeQueues(queues: Queue[], options: QueueOptions = {}): Queue {
  const sum = (key: "held" | "backlog" | "answered") => queues.reduce((total, queue) => total + queue[key], 0);
  const [held, backlog, answered] = [sum("held"), sum("backlog"), sum("answered")];
  const per_week = queues[0]?.per_week ?? 0;
  const age = (item: QueueItem) => (item.kind === "overdue" ? (item.age_days ?? Number.MAX_SAFE_INTEGER) : 0);
  const all = queues
    .flatMap((queue) => queue.items)
    .sort((a, b) => queueKinds.indexOf(a.kind) - queueKinds.indexOf(b.kind) || age(b) - age(a));
  const items = all.slice(0, all.filter((item) => item.kind === "held").length + share(per_week, answered, options));
  return { items, held, backlog, answered, per_week, weeks: weeksFor(backlog, per_week) };
}

/** How much waits, and how long it will take. */
export function describeBacklog({ held, backlog, per_week, weeks }: Queue): string {
  const holds = `${counted(held, "fact is", "facts are")} held`;
  if (backlog === 0) return held > 0 ? `${holds}; nothing else is due for review.` : "Nothing is due for review.";
  const pace = weeks === null ? "" : `: ${counted(weeks, "week")} at ${figure(per_week)} a week`;
  return `${held > 0 ? `${holds}. ` : ""}The backlog is ${counted(backlog, "fact")}${pace}.`;
}
