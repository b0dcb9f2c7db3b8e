import {
  type Config,
  describeBacklog,
  pastedCommand,
  type Queue,
  type QueueItem,
  suggestedAnswers,
} from "../../index.js";
import { advice } from "../../process/output.js";
import { counted } from "../../text/figures.js";
import { shown } from "../../text/shown.js";

/** An item's heading, text and particulars. */
export function itemLines(config: Config, item: QueueItem): [heading: string, text: string, ...rest: string[]] {
  const particulars = [
    `id ${item.id}`,
    config.stores.length > 1 && `store ${item.store}`,
    `source ${item.source}`,
    item.age_days === null
      ? "age unknown"
      : item.age_days === 0
        ? "confirmed today"
        : `confirmed ${counted(item.age_days, "day")} ago`,
    item.expires_at && `until ${item.expires_at}`,
  ];
  return [
    `${item.reason.charAt(0).toUpperCase()}${item.reason.slice(1)}`,
    `  [${shown(item.subject)}] ${shown(item.fact)}`,
    `  ${particulars.filter(Boolean).map(shown).join(", ")}`,
    ...(item.detail ? [`  ${shown(item.detail)}`] : []),
  ];
}

export function queueLines(config: Config, queue: Queue): string[] {
  const items = queue.items.flatMap((item) => [
    ...itemLines(config, item),
    ...suggestedAnswers(item).map((words) => `    ${pastedCommand(config, item.store, words, [item.id])}`),
    "",
  ]);
  const shareIsDone = queue.backlog > 0 && queue.items.every(({ kind }) => kind === "held");
  return [
    ...items,
    describeBacklog(queue),
    ...(shareIsDone ? [advice("This week's share is done. To go on: memtend review --more")] : []),
  ];
}
