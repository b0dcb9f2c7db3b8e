import { catchUp } from "../search/open.js";
import type { Act, Store } from "../stores/sqlite/store.js";
import { checkedText, type NewFact, type Written } from "./draft.js";
import { checkedRow, describeWritten, insertRow, neighboursOf, repeatRow, twinsOf } from "./insert.js";

/** Called in the transaction that writes a fact, with the row that holds it. */
export type Alongside = (id: string, duplicate: boolean) => void;

export function addFact(store: Store, draft: NewFact, act: Act, alongside?: Alongside): Written {
  const row = { ...checkedRow(store, draft), subject: checkedText("subject", draft.subject) };
  catchUp(store);
  return store.write(act, () => {
    const [twin] = twinsOf(store, row);
    const neighbours = neighboursOf(store, row);
    const id = twin === undefined ? insertRow(store, row) : repeatRow(store, twin, row);
    alongside?.(id, twin !== undefined);
    return describeWritten(store, id, twin !== undefined, neighbours);
  });
}
