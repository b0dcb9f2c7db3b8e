import * as v from "valibot";
import { age, count, defaulted, flag } from "../values.js";

export const reviewSection = () =>
  v.strictObject({
    after: defaulted(age, "90d", "A fact unconfirmed for this long joins the review queue."),
    per_week: defaulted(count, "20", "How many facts the queue offers each week; held facts come on top."),
    unused: defaulted(age, "180d", "A fact unused for this long is offered as a candidate to forget."),
    all_reads: defaulted(
      flag,
      "false",
      "Every reader goes through memtend, so a fact that it has not recalled is unused.",
    ),
  });
