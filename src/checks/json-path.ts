/** The keys of a path such as `engines.node`, `$.servers[0].host` or `exports["./x.js"]`; undefined if it is none. */
export function parseJsonPath(path: string): string[] | undefined {
  const steps = path.replace(/^\$(?=$|[.[])/, "").replace(/^(?=[^.[])/, ".");
  const matches = [...steps.matchAll(/\.?\[(?:(\d+)|"([^"]*)"|'([^']*)')\]|\.(?:"([^"]*)"|([^.[\]"*]+))/gy)];
  if (matches.map(([step]) => step).join("") !== steps) return undefined;
  return matches.map((match) => match.slice(1).find((key) => key !== undefined) as string);
}

/** The value there, as text: a string as it is, anything else as JSON, and "" if there is none. */
export function textAt(document: unknown, keys: string[]): string {
  let value = document;
  for (const key of keys) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return "";
    value = (value as Record<string, unknown>)[key];
  }
  return typeof value === "string" ? value : JSON.stringify(value, null, 1);
}
