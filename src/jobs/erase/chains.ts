import type { Link } from "./table.js";

/** Whether a fact and all after it are pending, so that the fact before it is still the current one. */
export function displacesNothing(links: Map<string, Link>, id: string): boolean {
  const seen = new Set<string>();
  for (let at: string | null = id; at !== null; ) {
    const link = links.get(at);
    if (!link?.pending || seen.has(at)) return false;
    seen.add(at);
    at = link.next;
  }
  return true;
}

/**
 * The seeds with the rest of their chains, short of any fact that `stays`. A planted fact that was never approved
 * doesn't take the true one along.
 */
export function wholeChains(links: Map<string, Link>, seeds: Iterable<string>, stays: (id: string) => boolean) {
  const earlier = new Map<string, string[]>();
  for (const [id, { next }] of links) {
    if (next === null) continue;
    if (!earlier.has(next)) earlier.set(next, []);
    earlier.get(next)?.push(id);
  }
  const chains = new Set(seeds);
  for (const id of chains) {
    const before = (earlier.get(id) ?? []).filter((each) => links.get(each)?.pending || !displacesNothing(links, id));
    for (const other of [...before, links.get(id)?.next]) if (other && !stays(other)) chains.add(other);
  }
  return chains;
}
