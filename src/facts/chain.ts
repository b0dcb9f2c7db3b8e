import type { Store } from "../stores/sqlite/store.js";

export function successorOf(store: Store, id: string): string | undefined {
  return store.value<string | null>("SELECT CAST(superseded_by AS TEXT) FROM memory WHERE id = ?", id) ?? undefined;
}

export function predecessorsOf(store: Store, id: string): string[] {
  // Comparing with the stored id, not its text, also finds a number in a column that has no type.
  return store.column<string>(
    "SELECT CAST(id AS TEXT) FROM memory WHERE superseded_by = (SELECT +id FROM memory WHERE id = ?) AND id IS NOT NULL",
    id,
  );
}

/** The fact and its successors, in order. The last is a missing fact's id if the chain dangles. */
export function onward(store: Store, id: string): string[] {
  const chain = new Set([id]);
  for (const each of chain) chain.add(successorOf(store, each) ?? each);
  return [...chain];
}

/** The fact and all that it replaced, each before its successor. */
export function withPredecessors(store: Store, id: string): string[] {
  const chain = new Set([id]);
  for (const each of chain) for (const earlier of predecessorsOf(store, each)) chain.add(earlier);
  return [...chain].reverse();
}

/** The facts that would be current, or waiting for approval, but for this one. Oldest first. */
export function displacedBy(store: Store, id: string): string[] {
  const displaced = new Set(predecessorsOf(store, id));
  for (const each of displaced) {
    if (isPending(store, each)) for (const earlier of predecessorsOf(store, each)) displaced.add(earlier);
  }
  return [...displaced].reverse();
}

export function isReplaced(store: Store, id: string): boolean {
  return store.value("SELECT {replaced m} FROM memory AS m WHERE id = ?", id) === 1;
}

/** Untrusted and never approved: it displaces nothing. */
export function isPending(store: Store, id: string): boolean {
  return store.value("SELECT {pending m} FROM memory AS m WHERE id = ?", id) === 1;
}
