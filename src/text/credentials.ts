export interface Credential {
  /** What it looks like, as in "a password". */
  kind: string;
  start: number;
  end: number;
}

const shapes: [kind: string, pattern: RegExp][] = [
  ["a password in a URL", /:\/\/[^\s:/@]{0,200}:([^\s/@]{1,200})@/dg],
  ["a password", /\bpassword(?: is|:|\s?=)\s*(\S*[\d&!#$%]\S*)/dgi],
  ["an access token", /\b((?:sk-|ghp_|AKIA)[\w-]{16,})/dg],
];

export function findCredentials(text: string): Credential[] {
  return shapes
    .flatMap(([kind, pattern]) =>
      [...text.matchAll(pattern)].map((match) => {
        const [start, end] = match.indices?.[1] ?? [0, 0];
        return { kind, start, end };
      }),
    )
    .sort((a, b) => a.start - b.start);
}

export function hasCredential(text: string): boolean {
  return findCredentials(text).length > 0;
}

export function maskCredentials(text: string): string {
  let masked = "";
  let from = 0;
  for (const { start, end } of findCredentials(text)) {
    if (start >= from) masked += `${text.slice(from, start)}[masked]`;
    from = Math.max(from, end);
  }
  return masked + text.slice(from);
}
