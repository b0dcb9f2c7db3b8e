import { pastedCommand } from "../../config/pasted-command.js";
import type { Config } from "../../config/schema.js";
import { describeBacklog, mergeQueues, type Queue, storeQueue } from "../../facts/queue.js";
import { type QueueItem, suggestedAnswers } from "../../facts/queue-item.js";
import type { Row, Section } from "../../mail/letter.js";
import type { Store } from "../../stores/sqlite/store.js";
import { counted } from "../../text/figures.js";
import type { Run } from "../job.js";
import { actionFor, factRow } from "./rows.js";

const HELD_ROWS = 10;
const DUE_ROWS = 40;

export interface Review {
  store: Store;
  queue: Queue;
}

/** The queue needs the search index. If that fails, the changes still go out. */
export function readReview(run: Run, store: Store): Review | undefined {
  try {
    return { store, queue: storeQueue(store) };
  } catch (error) {
    run.fail(error, `read the review queue of store "${store.name}"`);
    return undefined;
  }
}

/** The week's queue. A held fact that the sections `above` have is not shown twice. */
export function reviewSections(config: Config, reviews: Review[], above: Section[]): Section[] {
  const queue = mergeQueues(reviews.map((review) => review.queue));
  const told = new Set(above.flatMap(({ rows }) => rows.map(({ facts: [store, id] }) => `${store} ${id}`)));
  const held = queue.items.filter((item) => item.kind === "held");
  const untold = held.filter((item) => !told.has(`${item.store} ${item.id}`));
  const due = queue.items.slice(held.length);
  const count = queue.held - (held.length - untold.length) + due.length;
  if (count === 0 && queue.backlog === 0) return [];

  const stores = new Map(reviews.map(({ store }) => [store.name, store]));
  const rows = [...untold.slice(0, HELD_ROWS), ...due.slice(0, DUE_ROWS)].map((item) =>
    reviewRow(stores.get(item.store) as Store, item),
  );
  const command = pastedCommand(config, undefined, ["review"]);
  return [
    {
      title: "This week's review",
      about: `${describeBacklog(queue)} One key a fact: ${command}`,
      count,
      rows,
      ...(count > rows.length && { rest: command }),
    },
  ];
}

function reviewRow(store: Store, item: QueueItem): Row {
  const row = factRow(store, item.id, item);
  row.flags.push(item.reason, ...(item.detail ? [item.detail] : []));
  if (item.previous) row.facts.push(item.previous);
  if (item.age_days !== null && item.kind !== "overdue") {
    row.details.push(`confirmed ${counted(item.age_days, "day")} ago`);
  }
  const [words = []] = /credential|erased/.test(item.reason) ? [["erase"]] : suggestedAnswers(item);
  return { ...row, action: actionFor(store, item.id, ...words) };
}
